#pragma once

#include <span>

#include "build/scheduler.hpp"

namespace hawk {

/// Takes requests to their result. Throws BuildError.
Result run_pipeline(Session& session, std::span<const Request> requests, Goal goal);

}  // namespace hawk
