#include "modules/pch/pch_cache.hpp"

#include <unistd.h>

#include <algorithm>

#include "modules/pch/prepared_files.hpp"
#include "util/format.hpp"

namespace hawk::pch {
namespace {

using Clock = std::chrono::steady_clock;

// A record's key is this letter, followed by a hash of what the file depends on.
constexpr char pch_type = 'p';
// Headers that take less than this gain nothing.
constexpr std::chrono::milliseconds quick_to_make(100);

constexpr const char* refused = "the headers are too small, or give other results when precompiled";
constexpr const char* not_wanted =
    "too few slow compiles have wanted it; precompiled_headers = always makes it";

PreparedFiles files_of(const LocalCache& cache) {
  return {cache.folder(), cache.max_bytes()};
}

const std::string& mode_of(const RequestContext& context) {
  return context.settings().text("precompiled_headers");
}

}  // namespace

PchCache::State PchCache::read_state() const {
  LocalCache& cache = client().context.cache();
  auto record = decode(cache.get(key_).value_or("?"));
  if (!record) return {.fixed = client().defines};
  State state{std::move(*record)};
  InputChecker files(cache, client().context.system);
  const bool is_current = files.is_current(state.record, client().roots);
  bool suits = is_current;
  for (const auto& [what, name, value] : state.record.facts) {
    const bool is_shared = contains(client().defines, value);
    if (what == "define" && is_shared) state.fixed.push_back(value);
    if (what == "define" && !is_shared) suits = false;
    if (what == "wanted" && is_current) state.wants = number_after(value, "");
    if (what == "unkept") state.unkept_bytes = number_after(value, "");
    if (what == "refused") state.is_refused = suits;
    if (what == "printed") state.has_printed = true;
    if (what == "file" && suits) state.file = files_of(cache).find(name, value);
  }
  return state;
}

void PchCache::write_state(InputSet inputs, const Strings& fixed, std::vector<Fact> facts) const {
  Record record{std::move(inputs)};
  for (const auto& define : fixed) record.facts.push_back({"define", "", define});
  std::ranges::move(facts, std::back_inserter(record.facts));
  client().context.cache().put({{key_, encode(record)}});
}

// Making the file takes about as long as three compiles, and the other jobs run without it
// meanwhile. The number of future compiles is estimated from those in this call, or from the
// earlier ones that wanted the file.
std::string PchCache::why_not_make() const {
  if (state_.is_refused) return refused;
  if (state_.unkept_bytes && !files_of(client().context.cache()).has_room(state_.unkept_bytes)) {
    return format_text("cache.max_size leaves no room for its {} MiB", state_.unkept_bytes >> 20);
  }
  const bool pays = state_.unkept_bytes || mode_of(client().context) == "always" ||
                    std::max(state_.wants, client().others) >= 2 + (4 * (client().threads - 1));
  return pays ? "" : not_wanted;
}

std::optional<Strings> PchCache::prepare(Client given) {
  if (client_) return std::nullopt;
  const RequestContext& context = given.context;
  LocalCache& cache = context.cache();
  if (mode_of(context) == "never" || !cache.can_store()) {
    why_not_ = cache.can_store() ? "precompiled_headers is never" : "the cache cannot keep it";
    return std::nullopt;
  }
  // The files are not synced to the disk, and so are not trusted after a reboot.
  key_ = pch_type + Sha256().add(given.key).add(context.system.boot_identity()).finish();
  client_.emplace(std::move(given));
  state_ = read_state();
  if (state_.file.empty() && why_not_make().empty()) {
    const auto lock = cache.try_lock(sha256(key_));
    if (!lock) {
      why_not_ = "another compile is making it";
      return std::nullopt;
    }
    if (state_ = read_state(); state_.file.empty() && why_not_make().empty()) make();
    state_ = read_state();
  }
  ::unlink(client().path.c_str());
  if (state_.file.empty()) {
    why_not_ = why_not_make();
  } else if (state_.has_printed) {
    why_not_ = "the last such compile printed a message";
  } else {
    is_offered_ = ::symlink(state_.file.c_str(), client().path.c_str()) == 0;
  }
  if (!is_offered_) {
    if (why_not_.empty()) why_not_ = "it could not be made";
    return std::nullopt;
  }
  const Span span(context.diagnostics, "use " + name_of(client().path));
  cache.touch(key_);
  return state_.fixed;
}

void PchCache::make() {
  const Span span(client().context.diagnostics, "prepare " + name_of(client().path));
  Strings fixed = state_.fixed;
  std::erase_if(fixed, [&](const auto& each) { return !contains(client().shared_defines, each); });
  const auto start = Clock::now();
  auto made = client().make(fixed);
  if (!made) return;

  Fact outcome{"refused", "", ""};
  const auto status = status_of(client().path);
  if (made->is_usable && status && Clock::now() - start >= quick_to_make) {
    const auto name =
        hex(key_.substr(1, 16)) + "-" + std::to_string(start.time_since_epoch().count());
    const auto version = files_of(client().context.cache()).keep(client().path, name);
    outcome = version ? Fact{"file", name, *version}
                      : Fact{"unkept", "", std::to_string(status->st_size)};
  }
  write_state(std::move(made->inputs), fixed, {outcome});
}

std::string PchCache::outcome() const {
  if (!is_offered_) return why_not_.empty() ? "" : "not used: " + why_not_;
  return status_of(client().path) ? "used" : "not used: the compile printed a message with it";
}

bool PchCache::is_slow() const {
  return Clock::now() - started_ >= client().slow;
}

bool PchCache::is_needless() const {
  return why_not_ == not_wanted && !is_slow();
}

void PchCache::conclude(InputSet headers, bool has_printed) {
  if (!client_) return;
  if (is_offered_ && status_of(client().path)) return PreparedFiles::note_use(state_.file);
  // Only a plain compile's messages are exact. If it had none, the file was at fault.
  if (is_offered_ && !has_printed) {
    return write_state(state_.record, state_.fixed, {{"refused", "", ""}});
  }
  if (!state_.file.empty()) {
    if (has_printed == state_.has_printed) return;
    auto facts = state_.record.facts;
    std::erase_if(facts, [](const Fact& fact) { return fact.what != "file"; });
    if (has_printed) facts.push_back({"printed", "", ""});
    return write_state(state_.record, state_.fixed, std::move(facts));
  }
  if (has_printed || !is_slow() || state_.is_refused || state_.unkept_bytes) return;
  // Whoever holds the lock may be making the file.
  const auto lock = client().context.cache().try_lock(sha256(key_));
  const auto state = read_state();
  if (!lock || !state.file.empty()) return;
  write_state(std::move(headers), state.fixed, {{"wanted", "", std::to_string(state.wants + 1)}});
}

}  // namespace hawk::pch
