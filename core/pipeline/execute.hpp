// Running a step's compiler, in a work folder laid out for it.
#pragma once

#include "core/pipeline/job.hpp"
#include "core/pipeline/tool_runner.hpp"

namespace hawk::inline core::inline pipeline {

/// What a step gave.
struct Product {
  Record record;
  std::string uncacheable_reason;  ///< Empty if it may be stored.
  std::string origin;
};

/// Compiles or links, and records the inputs.
Product execute(const StepAction& action, const RequestContext& context);
/// Adds what the step's tools were seen to use. Returns why that cannot be stored, or "".
std::string record_step(const Step& step, const RequestContext& context, ToolRunner& tools,
                        const FileAccesses& seen, InputSet& inputs);
/// Has the plugin pack the units' blobs, if it does that.
std::vector<Blob> pack(const Plan& plan, std::deque<StepAction>& units);

/// A stored or fresh log, with the user's paths in place of the staged ones.
std::string log_for_user(const Step& step, std::string log);

}  // namespace hawk::inline core::inline pipeline
