// What the tuner and hawk::Jit must know of a workload.
#pragma once

#include "hawk/tune.hpp"
#include "util/sha256.hpp"

namespace hawk::tuning {

/// The digest of a result's only binary.
Digest binary_digest(const Result& result);
/// Returns the kernel with this name, or the only kernel if `kernel` is empty.
Function function_in(Result result, const std::string& kernel);

}  // namespace hawk::tuning
