#pragma once

#include "hawk/result.hpp"
#include "util/text.hpp"

namespace hawk::cli {

inline constexpr std::size_t longest_name = 80;

/// Names that fit on a line, and still tell these kernels apart.
Strings kernel_names(const std::vector<const Kernel*>& kernels);
/// Returns a line for each kernel, with its archs and resource usage. If there are many, it lists
/// only those with the most spills and registers.
Strings kernel_lines(const std::vector<Kernel>& kernels);

}  // namespace hawk::cli
