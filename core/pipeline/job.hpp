#pragma once

#include <deque>

#include "core/action/record_action.hpp"
#include "core/pipeline/step.hpp"

namespace hawk::inline core::inline pipeline {

/// A step on its way through the cache, and its result.
class StepAction : public RecordAction {
 public:
  explicit StepAction(Step its_step);

  bool accept(std::string value, Source from, InputChecker& checker) override;
  std::string title() const override { return step.title(); }
  SystemView::PathFilter users_paths() const override { return step.is_users(); }
  bool compute() override;
  /// Its facts are stored too, for explaining later misses.
  std::vector<Put> records() override;

  bool is_miss() const { return source == Source::none || source == Source::computation; }

  const Step step;
  ActionCache& cache = step.plan.context.actions();
  /// While it is being computed, these are all that the call computes, on so many threads.
  std::span<StepAction* const> batch;
  std::size_t threads = 1;
  bool is_uncacheable = false;  ///< Its inputs may not explain its result.
  std::vector<Change> changed;  ///< Why the first look-up missed.
  std::string origin = "compiler";
  std::optional<Error> error;
};

/// One request's build for one target.
struct Job {
  explicit Job(Plan its_plan);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// The link, once every unit has its result. Null if there is nothing to link, or not yet.
  StepAction* add_link();
  /// Looks up the link of large cached objects after dropping them, so that they and the output are
  /// never in memory together. Returns true if it missed, and the units must be looked up again.
  bool misses_link_without_objects();
  /// The units, then the link.
  std::vector<const StepAction*> actions() const;
  void add_inputs_to(BuildInputs& inputs) const;
  /// The result, without the binary. Throws a step's error.
  Entry describe() const;
  /// Packs the binary, or takes it from the step that made it.
  void move_binary_to(Entry& entry);

  const Plan plan;
  std::deque<StepAction> units;
  std::optional<StepAction> link;
};

}  // namespace hawk::inline core::inline pipeline
