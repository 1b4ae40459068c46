// A lease only saves work. Whatever goes wrong with one, somebody compiles.
#pragma once

#include <condition_variable>
#include <map>
#include <set>

#include "cache/tier.hpp"
#include "modules/remote/status.hpp"

namespace hawk::remote {

/// The leases that one call holds or waits for. Safe from its threads.
class Leases {
 public:
  /// Runs an action on the backend if the access that it needs is left, and says whether it went
  /// well.
  using Guard = std::function<bool(Access, const std::function<void(Backend&)>&)>;

  Leases(Guard guard, bool may_hold, LiveCounters& counters);

  /// As Tier::lease. What it grants must not outlive this.
  Tier::Lease ask(const std::string& name);

 private:
  struct Wait {
    std::string holder;  // Empty between holders.
    int holders_seen = 0;
    Clock::time_point since, next_look;
  };

  Tier::Lease hold(const std::string& name);
  void renew_until(const std::stop_token& stop);

  const Guard guard_;
  const std::string token_;  // Empty if it may not hold any.
  LiveCounters& counters_;
  std::mutex mutex_;
  std::map<std::string, Wait> waits_;
  std::set<std::string> held_;
  std::condition_variable_any sleeper_;
  std::jthread renewer_;
};

}  // namespace hawk::remote
