#pragma once

#include <span>

#include "core/action/action.hpp"
#include "core/action/tier.hpp"
#include "util/diagnostics.hpp"

namespace hawk::inline core::inline action {

/// One call's way to the results of actions. However many threads, processes and machines want a
/// key, one of them computes it. It is safe from several threads.
class ActionCache {
 public:
  using Clock = std::chrono::steady_clock;
  using Tiers = std::vector<std::unique_ptr<Tier>>;

  /// What somebody who is waiting for an action keeps from one turn to the next.
  struct Turn {
    std::optional<Clock::time_point> started{}, waiting_since{};
    /// It is kept while another machine computes, so that one process waits for this machine.
    std::optional<FileLock> lock{};
    /// The lock that is the same for all layouts of the key, and who had it at first.
    std::optional<FileLock> key_lock{};
    std::optional<pid_t> first_key_holder{};
    bool is_past_key_lock = false, has_asked_tiers = false, has_reported = false;

    void release() {
      lock.reset();
      key_lock.reset();
    }
  };

  /// The tiers are opened at the first local miss, and asked in their order.
  ActionCache(LocalCache& cache, std::function<Tiers()> open_tiers, const SystemView& system,
              const Diagnostics& diagnostics);

  LocalCache& cache() const { return cache_; }
  const Tiers& tiers();
  /// Looks in this machine's store, and takes no lock.
  bool look_up(Action& action, InputChecker& checker);
  /// Asks the tiers for these, many at a time. With `keeps`, what they have is stored here.
  void fetch(std::span<Action* const> actions, bool keeps);
  /// The same, but an action that somebody else has locked is left to them.
  void fetch_unless_locked(std::span<Action* const> actions);
  /// Gives the action its result, or returns false at once if somebody else is computing it.
  /// `announce` is called before the action is computed here.
  bool take_turn(Action& action, Turn& turn, const std::function<void()>& announce = {},
                 Clock::time_point now = Clock::now());
  /// Takes turns until the action has its result. Throws if the call is cancelled.
  void get_or_compute(Action& action);
  /// Stores a result here and offers it to the tiers.
  void publish(Action& action);
  /// The same for several, none of them a memo. They share their waits for the disk.
  void publish(std::span<Action* const> actions);
  /// Stores results on this machine alone.
  void store(std::span<Action* const> actions, bool is_worth_waiting);

 private:
  void in_batches(std::span<Action* const> actions,
                  const std::function<void(std::span<Action* const>)>& work);
  void fetch_batch(std::span<Action* const> actions, bool keeps);
  std::optional<FileLock> try_lock(const Action& action, LockHolder* holder = nullptr);
  bool try_locks(const Action& action, Turn& turn, LockHolder& holder);
  void report_wait(const Action& action, Turn& turn, const std::string& who, Clock::time_point now);
  std::vector<Tier::Lease> take_leases(const Action& action);

  LocalCache& cache_;
  const std::function<Tiers()> open_tiers_;
  const SystemView system_;
  const Diagnostics& diagnostics_;
  std::mutex mutex_;
  std::optional<Tiers> tiers_;
};

/// How long somebody waits between two turns.
inline constexpr std::chrono::milliseconds turn_interval(5);

}  // namespace hawk::inline core::inline action
