// Precompiled headers for g++.
//
// The source is compiled as it is, after a precompiled copy of its first <...> includes. So these
// must do nothing the second time, which is checked. g++ itself refuses the copy under a define
// whose name the headers use.
#pragma once

#include "plugins/common/layout.hpp"

namespace hawk::plugin::gcc {

/// Runs `command` with a precompiled header, which `options` would make, given the defines. Empty
/// if there is none or g++ said anything, as only a plain compile's messages name the right lines.
std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout,
                                         const Strings& options, Strings command);

}  // namespace hawk::plugin::gcc
