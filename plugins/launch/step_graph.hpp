#pragma once

#include <atomic>
#include <future>

#include "plugins/launch/launch.hpp"

namespace hawk::plugin {

/// Runs steps side by side, with the outcome of running them in the order in which they were added.
class StepGraph {
 public:
  /// It returns null if it has nothing to print.
  using Work = std::function<const hawk_step*(const IsUnwanted&)>;

  /// The work starts once the steps that it needs have succeeded. Returns its index.
  std::size_t add(std::vector<std::size_t> needs, Work work);
  /// The same, for work that needs all the steps so far.
  std::size_t add_barrier(Work work);
  /// From a later step's work: waits for a step, and returns whether it succeeded.
  bool wait_for(std::size_t index) const;

  /// Prints what the steps did up to the first that failed, and returns its status, or 0. If one of
  /// those threw, so does this.
  int run(const Launch& launch);

 private:
  struct Step {
    std::vector<std::size_t> needs;
    Work work;
    std::promise<bool> ending{};
    std::shared_future<bool> has_succeeded = ending.get_future();
    const hawk_step* result = nullptr;
    std::exception_ptr error{};
  };

  bool run_step(std::size_t index);

  std::vector<Step> steps_;
  std::atomic<std::size_t> first_failed_ = -1;
};

}  // namespace hawk::plugin
