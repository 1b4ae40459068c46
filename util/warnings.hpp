#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "hawk/error.hpp"

namespace hawk {

/// Collects one call's warnings from any thread, without repeats.
class Warnings {
 public:
  void add(const Warning& warning) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(all_, warning.message, &Warning::message) == 0) all_.push_back(warning);
  }

  std::vector<Warning> all() const {
    const std::lock_guard lock(mutex_);
    return all_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Warning> all_;
};

}  // namespace hawk
