#pragma once

#include "build/step.hpp"

namespace hawk {

/// Gives each step a result or an error. What another thread, process or machine is building is
/// waited for.
void build_in_parallel(Session& session, const std::vector<Step*>& steps);

}  // namespace hawk
