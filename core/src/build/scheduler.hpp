#pragma once

#include "build/step.hpp"

namespace hawk {

/// What to do about a step that the cache lacks.
enum class Goal {
  build,    ///< Say why, and make it.
  explain,  ///< Only say why.
  look_up,  ///< Nothing.
};

/// Looks the steps up, and builds the missing ones in parallel. A failure is left in its step.
void run_steps(Session& session, const std::vector<Step*>& steps, Goal goal);

}  // namespace hawk
