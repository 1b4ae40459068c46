// Calls as bytes, which are equal only if the calls are.
#pragma once

#include "hawk/context.hpp"
#include "util/sha256.hpp"

namespace hawk {

/// A request, with this thread's scoped defaults.
std::string question_of(const Request& request);
/// What a Context adds to every request.
Digest digest_of(const ContextOptions& options);

}  // namespace hawk
