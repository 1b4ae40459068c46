#include "util/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "util/blocked_signals.hpp"
#include "util/machine.hpp"
#include "util/per_process.hpp"

namespace hawk {
namespace {

struct Loop {
  const std::size_t count;
  const std::function<void(std::size_t)>& work;
  unsigned vacancies;
  unsigned helpers = 0;
  std::atomic<std::size_t> next = 0;
  std::atomic_flag has_failed{};
  std::exception_ptr failure{};

  void run() noexcept {
    try {
      for (auto index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  }
};

// The pool's threads sleep between loops, and last as long as the process.
class Pool {
 public:
  void share(Loop& loop) {
    std::unique_lock lock(mutex_);
    grow_to(loop.vacancies);
    open_.push_back(&loop);
    lock.unlock();
    has_work_.notify_all();
    loop.run();
    lock.lock();
    std::erase(open_, &loop);
    has_left_.wait(lock, [&] { return loop.helpers == 0; });
  }

 private:
  void grow_to(unsigned wanted) {
    if (threads_ >= wanted) return;
    const BlockedSignals blocked;
    while (threads_ < wanted && start_thread()) ++threads_;
  }

  bool start_thread() try {
    std::thread([this] { serve(); }).detach();
    return true;
  } catch (const std::system_error&) {
    return false;  // The loop still finishes, on fewer threads.
  }

  void serve() {
    for (std::unique_lock lock(mutex_);;) {
      has_work_.wait(lock, [&] { return !open_.empty(); });
      Loop& loop = *open_.front();
      if (--loop.vacancies == 0) open_.erase(open_.begin());
      ++loop.helpers;
      lock.unlock();
      loop.run();
      lock.lock();
      if (--loop.helpers == 0) has_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_, has_left_;
  std::vector<Loop*> open_;
  unsigned threads_ = 0;
};

}  // namespace

unsigned default_threads() {
  static const unsigned cores = usable_cores();
  return threads_for(cores);
}

unsigned threads_for(unsigned cores) {
  const char* text = std::getenv("OMP_NUM_THREADS");
  const auto asked = text ? std::strtoul(text, nullptr, 10) : 0;
  return asked ? std::min<unsigned long>(asked, cores) : cores;
}

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& work) {
  static auto* const pool = new PerProcess<Pool>;
  const auto useful = static_cast<unsigned>(std::min<std::size_t>(threads, count));
  Loop loop{count, work, std::max(useful, 1U) - 1};
  loop.vacancies == 0 ? loop.run() : pool->get().share(loop);
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace hawk
