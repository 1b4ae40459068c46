#include "modules/remote/admin.hpp"

#include "modules/remote/seal.hpp"
#include "modules/remote/shards.hpp"
#include "modules/remote/tier.hpp"

namespace hawk::remote {

std::optional<Stats> stats(const Context& context) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  auto options = options_of(settings);
  if (!options) return std::nullopt;
  std::string problem;
  try {
    add_credentials(*options);
  } catch (const Error& error) {
    problem = error.what();
  }
  const StatusFile file(session.cache({}).tier_folder(), *options);
  const Status status = file.read();
  Stats stats{options->address.shown, options->is_writable, !options->key_file.empty()};
  std::copy_n(status.counters.begin(), stats.counters.size(), stats.counters.begin());
  stats.pause_left = std::chrono::ceil<std::chrono::seconds>(file.pause_left());
  stats.problem = problem.empty() ? status.problem.data() : problem;
  return stats;
}

Checked check(const Context& context) {
  Session session(context);
  auto options = options_of(session.resolve({}).settings);
  Checked checked;
  if (!options) return checked;
  try {
    add_credentials(*options);
    const Sealer key_is_readable(options->key_file);
    LiveCounters uncounted{};
    const auto backend = make_backend(*options, uncounted);
    backend->check();
    checked.has_leases = options->is_writable && backend->has_leases();
  } catch (const std::runtime_error& fault) {
    return {fault.what()};
  }
  const StatusFile file(session.cache({}).tier_folder(), *options);
  if (file.read().problem.front() != '\0') file.pause({}, Access::full, "");
  return checked;
}

cache::Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for) {
  Session session(context);
  const auto options = options_of(session.resolve({}).settings);
  if (!options) throw Error(ErrorKind::usage, "no remote cache is in use; set cache.remote");
  if (const auto kind = options->address.kind; kind != Address::folder) {
    throw Error(ErrorKind::usage,
                kind == Address::http || kind == Address::s3
                    ? "the server must remove old objects itself, as by a bucket's lifecycle rule"
                    : "Redis prunes itself, by its maxmemory setting");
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
