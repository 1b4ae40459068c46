#pragma once

#include <span>

#include "core/pipeline/module.hpp"

namespace hawk::inline core::inline pipeline {

/// What to do about a step that the cache lacks.
enum class Goal {
  build,    ///< Say why, and make it.
  explain,  ///< Only say why.
  look_up,  ///< Leave its entry out of the result.
};

struct PipelineOptions {
  Goal goal = Goal::build;
  BuildInputs* inputs = nullptr;  ///< If it is not null, it gets what the results were made from.
  /// These replace the plugin's version and the modules' adapter, to give an earlier hawk's keys.
  std::optional<std::string> plugin_version{};
  std::optional<decltype(Module::adapt_request)> adapt{};
};

/// Takes requests to their result. Throws BuildError.
Result run_pipeline(Session& session, std::span<const Request> requests,
                    const PipelineOptions& options);

}  // namespace hawk::inline core::inline pipeline
