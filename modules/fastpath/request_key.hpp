// Calls as bytes. Two calls have the same bytes only if they ask for the same.
#pragma once

#include "hawk/context.hpp"
#include "util/sha256.hpp"

namespace hawk::fastpath {

/// A request, with this thread's scoped defaults.
std::string request_key(const Request& request);
/// What a Context adds to every request.
Digest digest_of(const ContextOptions& options);

}  // namespace hawk::fastpath
