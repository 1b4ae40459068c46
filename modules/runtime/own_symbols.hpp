#pragma once

#include <string>

namespace hawk::runtime {

/// Patches a shared library so that it uses its own definitions, whatever else the process has
/// loaded. Without the patch, a function named `step` would resolve to the C library's, and inline
/// variables would resolve to those of the first variant that was loaded.
std::string bound_to_itself(std::string library);

}  // namespace hawk::runtime
