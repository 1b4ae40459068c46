#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "plugins/launch/launch.hpp"

namespace hawk::plugin {

/// A step that is started before it is known to be needed. The destructor stops it.
class EarlyStep {
 public:
  EarlyStep(const Launch& launch, const Strings& argv, const Strings& environment,
            const IsUnwanted& is_unwanted)
      : result_(std::async(std::launch::async, [=, this] {
          // If only one job may run, that should be the step which decides about this one.
          std::this_thread::sleep_for(std::chrono::milliseconds(2));
          return &launch.run(argv, environment,
                             [&] { return is_stopped_ || (is_unwanted && is_unwanted()); });
        })) {}
  EarlyStep(const EarlyStep&) = delete;
  EarlyStep& operator=(const EarlyStep&) = delete;
  ~EarlyStep() { is_stopped_ = true; }

  /// Call it at most once. Throws if the step did not run to its end.
  const hawk_step& wait() { return *result_.get(); }

 private:
  std::atomic<bool> is_stopped_ = false;
  std::future<const hawk_step*> result_;  // Its destructor waits for the thread.
};

}  // namespace hawk::plugin
