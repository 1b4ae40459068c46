// Redirects the calls that one loaded library makes to others.
#pragma once

#include <link.h>

#include <functional>
#include <string_view>

namespace hawk::jit_libraries {

/// Asks `replacement` about each function that the library imports, and makes the library call what
/// that returns, unless it is null. Throws a toolchain error if the table cannot be written.
void redirect_imports(const link_map& library,
                      const std::function<void*(std::string_view name)>& replacement);

}  // namespace hawk::jit_libraries
