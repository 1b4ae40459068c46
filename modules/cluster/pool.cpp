#include "modules/cluster/pool.hpp"

namespace hawk::cluster {

using namespace std::chrono_literals;

Pool::~Pool() {
  // They all end side by side, before any is waited for.
  for (const Lease& worker : idle_) worker->channel->dismiss();
  for (const Lease& worker : starting_) worker->channel->dismiss();
}

Pool::Lease Pool::acquire(Clock::duration patience, const std::function<bool()>& gives_up) {
  std::unique_lock lock(mutex_);
  const auto own = waiters_.insert(waiters_.end(), {Clock::now() + patience});
  const auto leave = [&] {
    if (!lock) lock.lock();
    waiters_.erase(own);
    changed_.notify_all();
  };
  try {
    for (;;) {
      const bool is_first = own == waiters_.begin();
      lock.unlock();
      const bool has_given_up = gives_up();
      Lease worker = is_first && !has_given_up ? look_for_worker(gives_up) : nullptr;
      lock.lock();
      if (worker) ++leased_;
      if (worker || has_given_up) {
        leave();
        return worker;
      }
      if (own == waiters_.begin() && (!is_first || !idle_.empty())) continue;
      changed_.wait_for(lock, is_first && !starting_.empty() ? 5ms : 50ms);
    }
  } catch (...) {
    leave();
    throw;
  }
}

void Pool::release(Lease worker, bool is_sound) {
  if (!is_sound) worker.reset();
  const std::lock_guard lock(mutex_);
  --leased_;
  if (worker) idle_.push_back(std::move(worker));
  changed_.notify_all();
}

Pool::Lease Pool::look_for_worker(const std::function<bool()>& gives_up) {
  std::unique_lock lock(mutex_);
  if (!idle_.empty()) {
    Lease worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }
  const auto now = Clock::now();
  const bool has_workers = leased_ > 0;
  const auto count_from = [&](const Waiter& each) { return each.impatient_from <= now; };
  auto wanted = static_cast<std::size_t>(std::ranges::count_if(waiters_, count_from));
  lock.unlock();
  if (!has_workers) wanted = std::max<std::size_t>(wanted, 1);
  is_growing_ |= !has_workers;

  try {
    if (Lease worker = take_started()) return worker;
    while (is_growing_ && starting_.size() < wanted && start_worker(gives_up)) {
    }
    if (Lease worker = take_started()) return worker;
  } catch (const Fault& fault) {
    if (!has_workers) throw;
    // The engine may have a limit of its own, and the call makes do with the workers that it has.
    is_growing_ = false;
    options_.report(fault);
  }
  if (!has_workers && !starting_.empty() && now - starting_.front()->started > options_.timeout) {
    for (const Lease& worker : starting_) worker->channel->dismiss();
    starting_.clear();
    throw Timeout("none started within cluster.timeout");
  }
  return nullptr;
}

Pool::Lease Pool::take_started() {
  for (auto each = starting_.begin(); each != starting_.end(); ++each) {
    try {
      if (!(*each)->channel->is_ready()) continue;
    } catch (const Fault&) {
      starting_.erase(each);
      throw;
    }
    Lease worker = std::move(*each);
    starting_.erase(each);
    return worker;
  }
  return nullptr;
}

bool Pool::start_worker(const std::function<bool()>& gives_up) {
  auto slot = slots_.try_take();
  if (!slot) return false;
  auto channel = options_.open_channel();
  // An engine does not tell a job that waits from one that runs, so an empty one tries its queue.
  if (!channel->is_lasting() && !has_greeted_) {
    if (!channel->exchange("", {options_.timeout, Clock::now() + options_.timeout, gives_up}))
      return false;
    has_greeted_ = true;
  }
  starting_.push_back(std::make_unique<Worker>(std::move(slot), std::move(channel)));
  return true;
}

}  // namespace hawk::cluster
