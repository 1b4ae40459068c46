#include "core/action/action_cache.hpp"

#include <algorithm>
#include <thread>

#include "database/usage.hpp"

namespace hawk::inline core::inline action {
namespace {

// Each lock takes a file descriptor, and a batch's values are in memory together.
constexpr std::size_t actions_per_fetch = 64;
constexpr std::size_t other_layouts_tried = 16;
// A holder that has been silent for so long may be stopped, which must not delay a remote hit.
constexpr std::chrono::milliseconds suspect_silence(500);

}  // namespace

ActionCache::ActionCache(LocalCache& cache, std::function<Tiers()> open_tiers,
                         const SystemView& system, const Diagnostics& diagnostics)
    : cache_(cache),
      open_tiers_(std::move(open_tiers)),
      // Unrecorded, because any thread may use it. The fast path checks the results again.
      system_(system.unrecorded()),
      diagnostics_(diagnostics) {}

bool ActionCache::look_up(Action& action, InputChecker& checker) {
  const auto accepts = [&](const std::string& key) {
    auto value = action.policy.is_memo ? cache_.get_memo(key) : cache_.get(key);
    if (!value || !action.accept(std::move(*value), Action::Source::store, checker)) return false;
    if (!action.policy.is_memo && is_evictable(key)) cache_.touch(key);
    checker.system.note_record(key);
    action.source = Action::Source::store;
    action.stored_key = key;
    return true;
  };
  const auto name = action.key.name();
  if (action.key.layout.empty()) return accepts(name);
  const auto nearest = cache_.keys(name + action.key.layout);
  if (std::ranges::any_of(nearest, accepts)) return true;
  // What was built in other folders may fit too, but there can be much of it.
  Strings latest;
  cache_.read([&](const Reader& reader) {
    latest = latest_keys(reader, name, nearest.size() + other_layouts_tried);
  });
  return std::ranges::any_of(
      latest, [&](const std::string& key) { return !contains(nearest, key) && accepts(key); });
}

void ActionCache::in_batches(std::span<Action* const> actions,
                             const std::function<void(std::span<Action* const>)>& work) {
  while (!actions.empty() && !tiers().empty() && !diagnostics_.is_cancelled()) {
    const auto batch = actions.first(std::min(actions.size(), actions_per_fetch));
    actions = actions.subspan(batch.size());
    work(batch);
  }
}

void ActionCache::fetch(std::span<Action* const> actions, bool keeps) {
  in_batches(actions, [&](auto batch) { fetch_batch(batch, keeps); });
}

void ActionCache::fetch_batch(std::span<Action* const> actions, bool keeps) {
  InputChecker checker(cache_, system_);
  std::vector<Action*> wanted(actions.begin(), actions.end()), fetched;
  for (const auto& tier : tiers()) {
    if (wanted.empty()) break;
    const Span span(diagnostics_, "ask the remote cache");
    Strings names;
    for (const Action* action : wanted) names.push_back(action->key.name());
    tier->get(names, [&](std::size_t index, std::string_view value) {
      if (!wanted[index]->accept(std::string(value), Action::Source::tier, checker)) return false;
      fetched.emplace_back(wanted[index])->source = Action::Source::tier;
      return true;
    });
    std::erase_if(wanted,
                  [](const Action* action) { return action->source == Action::Source::tier; });
  }
  if (keeps) store(fetched, false);
}

void ActionCache::fetch_unless_locked(std::span<Action* const> actions) {
  in_batches(actions, [&](auto batch) {
    InputChecker checker(cache_, system_);
    std::vector<FileLock> locks;
    std::vector<Action*> wanted;
    for (Action* action : batch) {
      auto lock = try_lock(*action);
      if (!lock) continue;
      locks.push_back(std::move(*lock));
      // Whoever had the lock before may have fetched it.
      if (!look_up(*action, checker)) wanted.push_back(action);
    }
    fetch_batch(wanted, true);
  });
}

bool ActionCache::take_turn(Action& action, Turn& turn, const std::function<void()>& announce,
                            Clock::time_point now) {
  const ActionPolicy& policy = action.policy;
  std::vector<Tier::Lease> leases;
  if (!policy.is_memo) {
    // An unbounded action's wait starts when it has this machine's lock.
    if (!turn.waiting_since || (policy.is_unbounded && !turn.lock)) turn.waiting_since = now;
    if (!turn.started) turn.started = now;
    const bool may_wait = now - *turn.waiting_since < policy.max_wait;
    if (!turn.lock) {
      LockHolder holder;
      if (!try_locks(action, turn, holder) && (may_wait || policy.is_unbounded)) {
        report_wait(action, turn, holder.name(), now);
        const bool is_suspect = holder.silence > suspect_silence && !policy.is_forced;
        if (is_suspect && !std::exchange(turn.has_asked_tiers, true))
          fetch(std::array{&action}, true);
        return action.source == Action::Source::tier;
      }
      InputChecker checker(cache_, system_);
      if (!policy.is_forced && look_up(action, checker)) return true;
    }
    leases = take_leases(action);
    const auto state = leases.empty() ? Tier::Lease::granted : leases.back().state;
    if (!policy.is_forced && (state != Tier::Lease::busy || !may_wait))
      fetch(std::array{&action}, true);
    if (action.source == Action::Source::tier) return true;
    if (state == Tier::Lease::busy) report_wait(action, turn, "another machine", now);
    if (state == Tier::Lease::ended) turn.waiting_since.reset();
    if (state == Tier::Lease::ended || (state == Tier::Lease::busy && may_wait)) return false;
  }
  if (announce) announce();
  const bool may_store = action.compute();
  action.source = Action::Source::computation;
  if (may_store) publish(action);
  return true;
}

void ActionCache::get_or_compute(Action& action) {
  for (Turn turn; !take_turn(action, turn); std::this_thread::sleep_for(turn_interval)) {
    if (diagnostics_.is_cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
  }
}

void ActionCache::publish(Action& action) {
  if (action.policy.is_memo) {
    action.stored_key = action.key.name();
    return cache_.put_memo(action.stored_key, action.records().front().value);
  }
  publish(std::array{&action});
}

void ActionCache::publish(std::span<Action* const> actions) {
  store(actions, true);
  if (tiers().empty()) return;
  const Span span(diagnostics_, "send to the remote cache");
  for (Action* action : actions) {
    const auto value = action->shared_value();
    for (const auto& tier : tiers()) tier->put(action->key.name(), value);
  }
}

const ActionCache::Tiers& ActionCache::tiers() {
  const std::lock_guard lock(mutex_);
  if (!tiers_) tiers_ = open_tiers_();
  return *tiers_;
}

// Released versions of hawk lock by the same digests, and may share the cache.
std::optional<FileLock> ActionCache::try_lock(const Action& action, LockHolder* holder) {
  const ActionKey& key = action.key;
  return cache_.try_lock(key.layout.empty() ? key.digest : sha256(key.digest + key.layout), holder);
}

// A result from other folders may well fit, and so it is waited for. But only one is, or builds
// that share no more than their key would run one after another.
bool ActionCache::try_locks(const Action& action, Turn& turn, LockHolder& holder) {
  if (!action.key.layout.empty() && !turn.is_past_key_lock) {
    turn.key_lock = cache_.try_lock(action.key.digest, &holder);
    if (!turn.key_lock && !turn.first_key_holder) turn.first_key_holder = holder.pid;
    if (!turn.key_lock && turn.first_key_holder == holder.pid) return false;
    if (turn.first_key_holder) turn.key_lock.reset();
    turn.is_past_key_lock = true;
  }
  turn.lock = try_lock(action, &holder);
  return turn.lock.has_value();
}

void ActionCache::report_wait(const Action& action, Turn& turn, const std::string& who,
                              Clock::time_point now) {
  const bool is_long = now - turn.started.value_or(now) >= Diagnostics::silent_wait;
  if (is_long && !std::exchange(turn.has_reported, true)) {
    diagnostics_.report_wait(who, "working on " + action.title());
  }
}

// It stops at the first that is not granted. All machines ask in one order, so two never wait for
// each other.
std::vector<Tier::Lease> ActionCache::take_leases(const Action& action) {
  std::vector<Tier::Lease> leases;
  for (const auto& tier : tiers()) {
    if (leases.emplace_back(tier->lease(action.key.name())).state != Tier::Lease::granted) break;
  }
  return leases;
}

void ActionCache::store(std::span<Action* const> actions, bool is_worth_waiting) {
  if (actions.empty()) return;
  const Span span(diagnostics_, "store");
  std::vector<Put> small;
  for (Action* action : actions) {
    auto records = action->records();
    action->stored_key = records.front().key;
    // Small results share a commit, and so its wait for the disk.
    if (records.front().value.size() < cache_.max_bytes() / 256) {
      std::ranges::move(records, std::back_inserter(small));
    } else {
      cache_.put(records, is_worth_waiting);
    }
  }
  if (!small.empty()) cache_.put(small, is_worth_waiting);
}

}  // namespace hawk::inline core::inline action
