#pragma once

#include <string>

namespace hawk::runtime {

/// A shared library that uses its own definitions, whatever else the process has loaded. As the
/// compiler leaves it, its `step` would be the C library's, and its inline variables those of the
/// first variant that was loaded.
std::string bound_to_itself(std::string library);

}  // namespace hawk::runtime
