// A lease only avoids duplicate work. If anything goes wrong with it, some machine still compiles.
#pragma once

#include <condition_variable>
#include <map>
#include <set>

#include "hawk/ext.hpp"
#include "modules/remote/status.hpp"

namespace hawk::remote {

/// The leases that one call holds or waits for. The call's threads may share this object.
class Leases {
 public:
  /// Runs an action on the backend if the given access is still allowed. Returns whether the action
  /// succeeded.
  using Guard = std::function<bool(Access, const std::function<void(Backend&)>&)>;

  Leases(Guard guard, bool may_hold, std::chrono::milliseconds lease_time, LiveCounters& counters);

  /// Implements Tier::lease. A granted lease must not outlive this object.
  Tier::Lease ask(const std::string& name);

 private:
  struct Wait {
    std::string holder;  // This is empty after one holder ends and before the next is seen.
    int holders_seen = 0;
    Clock::time_point since, next_look;
  };

  Tier::Lease hold(const std::string& name);
  void renew_until(const std::stop_token& stop);

  const Guard guard_;
  const std::string token_;  // This is empty if the call may not hold leases.
  const std::chrono::milliseconds lease_time_;
  LiveCounters& counters_;
  std::mutex mutex_;
  std::map<std::string, Wait> waits_;
  std::set<std::string> held_;
  std::condition_variable_any sleeper_;
  std::jthread renewer_;
};

}  // namespace hawk::remote
