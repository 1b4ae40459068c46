#pragma once

#include <condition_variable>
#include <list>

#include "modules/cluster/channels.hpp"
#include "modules/cluster/slots.hpp"

namespace hawk::cluster {

/// One call's workers. They are started as tasks ask for them, and end with the call. A task takes
/// whichever is ready first, so one that stays in the engine's queue holds nothing up.
class Pool {
 public:
  struct Worker {
    Slots::Slot slot;
    std::unique_ptr<Channel> channel;
    Clock::time_point started = Clock::now();
  };
  using Lease = std::unique_ptr<Worker>;

  struct Options {
    std::function<std::unique_ptr<Channel>()> open_channel;
    std::string slots_file;
    unsigned jobs;
    Clock::duration timeout;  ///< For a worker to start.
    /// It is told of a worker that failed to start while others serve.
    std::function<void(const Fault&)> report;
  };

  explicit Pool(Options options) : options_(std::move(options)) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  /// Waits for a worker, in the order of the calls. Returns null once `gives_up` says so. Throws
  /// Fault if none can be had. `patience` is as in a Task.
  Lease acquire(Clock::duration patience, const std::function<bool()>& gives_up);
  /// Every lease must come back. Unless it `is_sound`, the worker is ended.
  void release(Lease worker, bool is_sound);

 private:
  struct Waiter {
    Clock::time_point impatient_from;
  };

  Lease look_for_worker(const std::function<bool()>& gives_up);
  Lease take_started();
  bool start_worker(const std::function<bool()>& gives_up);

  const Options options_;
  Slots slots_{options_.slots_file, options_.jobs};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Waiter> waiters_;
  std::vector<Lease> idle_;
  std::size_t leased_ = 0;
  // Only the first of the waiters uses these, and it does not hold the mutex meanwhile.
  std::list<Lease> starting_;
  bool is_growing_ = true, has_greeted_ = false;
};

}  // namespace hawk::cluster
