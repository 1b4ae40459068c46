#pragma once

#include <chrono>

#include "core/action/input_checker.hpp"

namespace hawk::inline core::inline action {

struct ActionKey {
  char type;  ///< The type of its records.
  Digest digest;
  /// With a layout, the key has a result for each state of its inputs. Those that were stored with
  /// the same layout of folders are tried first.
  Digest layout{};

  /// Its name in the tiers, and the start of its keys in the store.
  std::string name() const { return type + digest; }
};

struct ActionPolicy {
  /// Whoever has been computing it for longer than this is taken to be stuck.
  std::chrono::steady_clock::duration max_wait{};
  /// It may take any time, so `max_wait` applies only to other machines.
  bool is_unbounded = false;
  /// It is quick and is about this machine, so it takes no lock and stays out of the tiers.
  bool is_memo = false;
  bool is_forced = false;  ///< It is computed even if it has a stored result.
};

/// A key, and a way to compute its result. An ActionCache takes it through the look-up, the lock,
/// the tiers, the computation and the store. The action itself keeps the result.
class Action {
 public:
  enum class Source : std::uint8_t { none, store, tier, computation };

  Action(ActionKey its_key, ActionPolicy its_policy)
      : key(std::move(its_key)), policy(its_policy) {}
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  virtual ~Action() = default;

  /// Takes a value from the store or a tier as the result, if it holds here and now.
  virtual bool accept(std::string value, Source from, InputChecker& checker) = 0;
  /// What is being computed, for a message that says what a call waits for.
  virtual std::string title() const { return "a result that this call needs"; }
  /// Makes the result. Returns false if it must not be stored.
  virtual bool compute() = 0;
  /// The records that store the result on this machine. Its own value comes first.
  virtual std::vector<Put> records() = 0;
  /// The result's value for other machines.
  virtual std::string shared_value() = 0;

  const ActionKey key;
  const ActionPolicy policy;
  // The ActionCache sets these.
  Source source = Source::none;
  std::string stored_key;  ///< Where the store has the result.
};

}  // namespace hawk::inline core::inline action
