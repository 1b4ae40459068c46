#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <stdexcept>
#include <thread>

namespace hawk::remote {

using Clock = std::chrono::steady_clock;

/// A failure of the remote, which never fails a build.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The remote is reachable but refused the operation, because it is full or does not allow it.
struct Refusal : Fault {
  using Fault::Fault;
};

/// The deadline for one exchange. It is extended by a second for each megabyte transferred, as long
/// as the transfer never stalls for the whole timeout.
class Deadline {
 public:
  explicit Deadline(Clock::duration timeout) : timeout_(timeout) {}

  void note_progress(std::uint64_t bytes) {
    bytes_ += bytes;
    last_progress_ = Clock::now();
  }
  Clock::time_point end() const {
    const Clock::time_point earned = start_ + std::chrono::microseconds(bytes_.load());
    return std::min(last_progress_.load(), earned) + timeout_;
  }
  /// Throws Fault if the deadline has passed.
  void check() const {
    if (Clock::now() >= end()) throw Fault("it did not answer within cache.remote_timeout");
  }

 private:
  const Clock::duration timeout_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<Clock::time_point> last_progress_ = start_;
  std::atomic<std::uint64_t> bytes_ = 0;
};

/// Runs work that cannot be interrupted, such as a name look-up or a call to a dead file server, on
/// a detached thread. The thread is abandoned at the deadline, so `work` must own all that it uses.
template <class Work>
auto run_within(Clock::duration timeout, Work work) {
  const auto deadline = std::make_shared<Deadline>(timeout);
  std::packaged_task<std::invoke_result_t<Work, Deadline&>()> task(
      [deadline, work = std::move(work)] { return work(*deadline); });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_until(deadline->end()) == std::future_status::timeout) deadline->check();
  return result.get();
}

}  // namespace hawk::remote
