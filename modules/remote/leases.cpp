#include "modules/remote/leases.hpp"

#include "util/random.hpp"
#include "util/sha256.hpp"

namespace hawk::remote {
namespace {

using namespace std::chrono_literals;

// Stop waiting once this many holders have left no usable result. The source then fails to compile
// or cannot be shared, and the machines should not each wait their turn to find that out.
constexpr int most_holders = 3;

// Polling adds at most a quarter to a wait, and a long wait polls once a second.
Clock::duration time_between_looks(Clock::duration waited) {
  return std::clamp<Clock::duration>(waited / 4, 50ms, 1s);
}

}  // namespace

Leases::Leases(Guard guard, bool may_hold, std::chrono::milliseconds lease_time,
               LiveCounters& counters)
    : guard_(std::move(guard)),
      token_(may_hold ? hex(random_bytes(16)) : ""),
      lease_time_(lease_time),
      counters_(counters) {}

Tier::Lease Leases::ask(const std::string& name) {
  const auto now = Clock::now();
  std::unique_lock lock(mutex_);
  // Steps with the same key but different folders share a name. They do not wait for each other.
  if (held_.contains(name)) return {};
  Wait& wait = waits_.try_emplace(name, Wait{"", 0, now, now}).first->second;
  if (wait.holder.empty() && wait.holders_seen >= most_holders) return {};
  if (now < wait.next_look) return {Tier::Lease::busy};
  const auto awaited = wait.holder;
  lock.unlock();

  // When a holder finishes, the waiting machines look for its result before any claims the lease.
  std::string holder;
  const auto claimant = awaited.empty() ? token_ : "";
  const auto look = [&](Backend& backend) { holder = backend.holder(name, claimant); };
  if (!guard_(claimant.empty() ? Access::read : Access::full, look)) return {};
  lock.lock();
  if (!awaited.empty() && holder != awaited) {
    wait.holder.clear();
    return {Tier::Lease::ended};
  }
  if (holder.empty()) return {};
  if (holder == token_) return hold(name);
  if (awaited.empty() && ++wait.holders_seen == 1) ++counters_[Counter::waits];
  wait.holder = holder;
  wait.next_look = Clock::now() + time_between_looks(now - wait.since);
  return {Tier::Lease::busy};
}

// The caller must hold the mutex.
Tier::Lease Leases::hold(const std::string& name) {
  if (!held_.insert(name).second) return {};
  try {
    if (!renewer_.joinable())
      renewer_ = std::jthread([this](const std::stop_token& stop) { renew_until(stop); });
  } catch (const std::system_error&) {
    renewer_ = {};  // Without renewal the lease expires, and another machine compiles too.
  }
  const auto release = [this, name](void*) {
    // Release the lease even if the remote refused the entry, so that nobody keeps waiting.
    guard_(Access::read, [&](Backend& backend) { backend.extend({name}, token_, {}); });
    const std::lock_guard lock(mutex_);
    held_.erase(name);
  };
  return {Tier::Lease::granted, {this, release}};
}

void Leases::renew_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!sleeper_.wait_for(lock, stop, lease_time_ / 4, [&] { return stop.stop_requested(); })) {
    const Strings names(held_.begin(), held_.end());
    lock.unlock();
    if (!names.empty())
      guard_(Access::full, [&](Backend& backend) { backend.extend(names, token_, lease_time_); });
    lock.lock();
  }
}

}  // namespace hawk::remote
