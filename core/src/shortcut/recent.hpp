// The shortcuts that a thread has just taken, for a caller that asks before every launch. Each
// thread has its own, so that they share nothing.
#pragma once

#include <chrono>
#include <memory>

#include "hawk/result.hpp"
#include "support/environment.hpp"

namespace hawk {

/// A shortcut whose toolchain has been checked.
struct Recent {
  Result result;
  std::string conditions;  ///< Those that are checked every time.
  std::shared_ptr<const Environment> environment;
  std::chrono::steady_clock::time_point trusted_until;
};

/// What this thread kept for the question, if it still holds. It lasts until the next call here.
const Recent* find_recent(const std::string& question, const Environment& environment);
/// Whether the question is one that this thread has asked before, and so is worth keeping.
bool is_repeated(const std::string& question);
void keep_recent(const std::string& question, Recent recent);

}  // namespace hawk
