#pragma once

#include "core/pipeline/job.hpp"
#include "core/pipeline/pipeline.hpp"

namespace hawk::inline core::inline pipeline {

/// Looks the steps up here and in the tiers. Returns those that missed, each with the reason.
std::vector<StepAction*> look_up_all(const std::vector<StepAction*>& actions, Goal goal);
/// Computes them in parallel. A failure is left in its action.
void compute_all(const std::vector<StepAction*>& actions);

}  // namespace hawk::inline core::inline pipeline
