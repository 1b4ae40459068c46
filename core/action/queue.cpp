#include "core/action/queue.hpp"

#include <deque>
#include <future>
#include <set>
#include <thread>

namespace hawk::inline core::inline action {
namespace {

// Each lock takes a file descriptor.
constexpr std::size_t most_locks_kept = 32;

class Queue {
 public:
  Queue(const std::vector<QueuedAction>& actions, const Diagnostics& diagnostics)
      : diagnostics_(diagnostics), progress_{0, actions.size(), ""} {
    for (const QueuedAction& each : actions) waiting_.push_back({&each, {}});
  }

  // An action that somebody else is computing goes to the back, so that many processes with the
  // same list share it out between them.
  void work() {
    while (auto item = take()) {
      const QueuedAction& queued = *item->queued;
      try {
        if (diagnostics_.is_cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
        const auto announce = [&] { report_start(queued); };
        if (!queued.cache->take_turn(*queued.action, item->turn, announce)) {
          put_back(std::move(*item));
          continue;
        }
      } catch (const Error& error) {
        *queued.error = error;
      } catch (const std::exception& error) {
        *queued.error = Error(ErrorKind::input, queued.action->title() + ": " + error.what());
      }
      item.reset();
      report_end(queued);
    }
  }

 private:
  struct Item {
    const QueuedAction* queued;
    ActionCache::Turn turn;
  };

  std::optional<Item> take() {
    const std::lock_guard lock(mutex_);
    while (!waiting_.empty()) {
      Item item = std::move(waiting_.front());
      waiting_.pop_front();
      locks_kept_ -= item.turn.lock.has_value();
      if (!failed_.contains(item.queued->group)) return item;
    }
    return std::nullopt;
  }

  void put_back(Item item) {
    std::this_thread::sleep_for(turn_interval);
    const std::lock_guard lock(mutex_);
    if (locks_kept_ == most_locks_kept) item.turn.release();
    locks_kept_ += item.turn.lock.has_value();
    waiting_.push_back(std::move(item));
  }

  void report_start(const QueuedAction& queued) {
    const std::lock_guard lock(mutex_);
    progress_.current = queued.action->title();
    if (diagnostics_.hooks.progress) diagnostics_.hooks.progress(progress_);
  }

  void report_end(const QueuedAction& queued) {
    const std::lock_guard lock(mutex_);
    if (*queued.error) failed_.insert(queued.group);
    ++progress_.done;
    if (diagnostics_.hooks.progress) diagnostics_.hooks.progress(progress_);
  }

  const Diagnostics& diagnostics_;
  std::mutex mutex_;
  Progress progress_;
  std::deque<Item> waiting_;
  std::set<const void*> failed_;
  std::size_t locks_kept_ = 0;
};

}  // namespace

void compute_in_parallel(const std::vector<QueuedAction>& actions, std::size_t threads,
                         const Diagnostics& diagnostics) {
  Queue queue(actions, diagnostics);
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < threads; ++i) {
    try {
      helpers.push_back(std::async(std::launch::async, [&] { queue.work(); }));
    } catch (const std::system_error&) {
      break;  // Fewer threads do the same work.
    }
  }
  queue.work();
  // Python runs its signal handlers only when this thread asks.
  for (const auto& helper : helpers) {
    while (helper.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
      diagnostics.is_cancelled();
    }
  }
}

}  // namespace hawk::inline core::inline action
