#include "modules/remote/admin.hpp"

#include "modules/remote/seal.hpp"
#include "modules/remote/shards.hpp"
#include "modules/remote/tier.hpp"

namespace hawk::remote {

std::optional<Stats> stats(const Context& context) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  const auto options = options_of(settings);
  if (!options) return std::nullopt;
  const StatusFile file(session.cache({}).tier_folder(), *options);
  const Status status = file.read();
  Stats stats{options->address.shown, options->is_writable, !options->key_file.empty()};
  std::copy_n(status.counters.begin(), stats.counters.size(), stats.counters.begin());
  stats.pause_left = std::chrono::ceil<std::chrono::seconds>(file.pause_left());
  stats.problem = status.problem.data();
  return stats;
}

std::string check(const Context& context) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  const auto options = options_of(settings);
  if (!options) return {};
  try {
    const Sealer key_is_readable(options->key_file);
    LiveCounters uncounted{};
    make_backend(*options, uncounted)->check();
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  const StatusFile file(session.cache({}).tier_folder(), *options);
  if (file.read().problem.front() != '\0') file.pause({}, Access::full, "");
  return {};
}

cache::Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for) {
  Session session(context);
  const auto options = options_of(session.resolve({}).settings);
  if (!options || options->address.kind != Address::folder) {
    throw Error(ErrorKind::usage, options ? "Redis prunes itself, by its maxmemory setting"
                                          : "no remote cache is in use; set cache.remote");
  }
  if (!options->is_writable) throw Error(ErrorKind::usage, "the remote cache is set to read-only");
  try {
    if (!status_of(options->address.place)) throw Fault(last_error());
    Deadline unwatched(options->timeout);
    return prune_folder(options->address.place, {options->max_bytes, unused_for}, unwatched);
  } catch (const Fault& fault) {
    throw Error(ErrorKind::input, "cannot prune " + options->address.shown + ": " + fault.what());
  }
}

}  // namespace hawk::remote
