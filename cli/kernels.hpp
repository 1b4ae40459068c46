#pragma once

#include "hawk/result.hpp"
#include "util/text.hpp"

namespace hawk::cli {

/// A line for each kernel, with its archs and counts; where those are many, for the hungriest.
Strings kernel_lines(const std::vector<Kernel>& kernels);

}  // namespace hawk::cli
