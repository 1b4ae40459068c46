// The shortcuts that a thread has just taken, for a caller that asks before every launch. Each
// thread has its own, so that they share nothing.
#pragma once

#include <chrono>
#include <memory>

#include "hawk/result.hpp"
#include "util/environment.hpp"

namespace hawk::fastpath {

/// A shortcut whose toolchain has been checked.
struct Recent {
  Result result;
  std::string conditions;  ///< Those that are checked every time.
  std::shared_ptr<const Environment> environment;
  std::chrono::steady_clock::time_point trusted_until;
};

/// What this thread kept under the key, if it still holds. It lasts until the next call here.
const Recent* find_recent(const std::string& key, const Environment& environment);
/// Whether this thread has asked for the key before, so that its answer is worth keeping.
bool is_repeated(const std::string& key);
void keep_recent(const std::string& key, Recent recent);

}  // namespace hawk::fastpath
