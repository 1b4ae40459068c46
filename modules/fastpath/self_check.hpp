// A mode for tests, which holds each fast hit to what the long way gives.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::fastpath {

/// Whether HAWK_CHECK_FAST_PATH is set.
bool checks_fast_hits(const Environment& environment);

/// How the long way's answer differs from a fast hit. Empty if it does not, or need not be the
/// same.
std::string compare_with_long_way(const Context& context, const Request& request,
                                  const Artifact& fast, const BuildInputs* fast_inputs);

}  // namespace hawk::fastpath
