#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "hawk/error.hpp"
#include "util/machine.hpp"

namespace hawk::inline exec {

/// Caps the compilers that a Context runs at once, over all its callers' threads.
class JobSlots {
 public:
  /// The right to run one compiler.
  class Slot {
   public:
    /// Waits until fewer than `jobs` are running and there is memory for another.
    Slot(JobSlots& slots, unsigned jobs, const std::function<bool()>& cancelled) : slots_(slots) {
      std::unique_lock lock(slots_.mutex_);
      while (!slots_.has_room(jobs)) {
        if (cancelled && cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
        slots_.freed_.wait_for(lock, std::chrono::milliseconds(50));
      }
      ++slots_.running_;
    }
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot() {
      const std::lock_guard lock(slots_.mutex_);
      --slots_.running_;
      slots_.freed_.notify_one();
    }

   private:
    JobSlots& slots_;
  };

 private:
  // A running compiler may not have reached its peak memory yet, so this much is reserved for each
  // running job as well as for the new one.
  static constexpr std::uint64_t memory_per_job = 512 << 20;

  bool has_room(unsigned jobs) const {
    return running_ == 0 ||
           (running_ < jobs && usable_memory().available >= (running_ + 1) * memory_per_job);
  }

  std::mutex mutex_;
  std::condition_variable freed_;
  unsigned running_ = 0;
};

}  // namespace hawk::inline exec
