// Precompiled headers for g++.
//
// The source is compiled as it is, after a precompiled copy of its first <...> includes. So these
// must do nothing the second time, which is checked. g++ itself refuses the copy under a define
// whose name the headers use.
#pragma once

#include "plugins/common/layout.hpp"

namespace hawk::plugin::gcc {

/// Flags that bring in a precompiled header, or none. `command` has all flags but the defines.
Strings precompiled_flags(const Host& host, const Layout& layout, const Strings& command);

}  // namespace hawk::plugin::gcc
