#pragma once

#include <span>

#include "build/session.hpp"

namespace hawk {

/// Whether to make what the cache lacks, or only to say what that is.
enum class Goal { build, explain };

/// Takes requests to their result. Throws BuildError.
Result run_pipeline(Session& session, std::span<const Request> requests, Goal goal);

}  // namespace hawk
