#pragma once

#include <span>

#include "build/step.hpp"

namespace hawk {

/// Gives each step a record or an error, compiling in parallel what the cache lacks. Across
/// threads and processes, each is compiled once. Once a step fails, others of its plan may be left.
void run_steps(Session& session, const std::vector<Step*>& steps);
/// Gives each step a record, or the reasons why the cache has none.
void explain_steps(const std::vector<Step*>& steps);

}  // namespace hawk
