#include "plugins/launch/step_graph.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

namespace hawk::plugin {

std::size_t StepGraph::add(std::vector<std::size_t> needs, Work work) {
  steps_.push_back({std::move(needs), std::move(work)});
  return steps_.size() - 1;
}

std::size_t StepGraph::add_barrier(Work work) {
  std::vector<std::size_t> all(steps_.size());
  std::iota(all.begin(), all.end(), 0);
  return add(std::move(all), std::move(work));
}

bool StepGraph::wait_for(std::size_t index) const {
  // Each thread needs its own copy of a shared future.
  return std::shared_future(steps_.at(index).has_succeeded).get();
}

bool StepGraph::run_step(std::size_t index) {
  Step& step = steps_[index];
  if (!std::ranges::all_of(step.needs, [&](auto each) { return wait_for(each); })) return false;
  try {
    step.result = step.work([this, index] { return first_failed_ < index; });
    if (!step.result || step.result->status == 0) return true;
  } catch (const std::exception&) {
    step.error = std::current_exception();
  }
  for (auto known = first_failed_.load(); index < known;) {
    if (first_failed_.compare_exchange_weak(known, index)) break;
  }
  return false;
}

int StepGraph::run(const Launch& launch) {
  {
    // A step needs only earlier ones, so those that have started can end if a later one cannot.
    std::vector<std::jthread> threads;
    threads.reserve(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      threads.emplace_back([this, i] { steps_[i].ending.set_value(run_step(i)); });
    }
  }
  for (const Step& step : steps_) {
    if (step.error) std::rethrow_exception(step.error);
    if (!step.result) continue;
    launch.print(step.result->out, step.result->err);
    if (step.result->status != 0) return step.result->status;
  }
  return 0;
}

}  // namespace hawk::plugin
