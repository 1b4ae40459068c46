// nvcc's last compile, which makes the object from the host code and the fatbin.
//
// An edit to device code changes that compile's sources in three ways: the fatbin's bytes, the
// bodies that cudafe++ leaves in `#if 0` blocks, and the numbers of later lines. So the sources are
// compiled to assembly without the first two, and the fatbin goes in before that is assembled. The
// line numbers count only where they can reach the object or a message.
#pragma once

#include "plugins/nvcc/dry_run.hpp"

namespace hawk::plugin::nvcc {

/// Returns what to print. Throws if the compile fails.
const hawk_step& compile_host_half(const Launch& launch, const Recipe& recipe, const DryStep& step,
                                   const IsUnwanted& is_unwanted);

/// Adds the flag with which debug information names a step's files as `nvcc --keep` has it do.
std::string with_kept_names(const Launch& launch, const std::string& host_compile);

}  // namespace hawk::plugin::nvcc
