// Watches what NVRTC reads while it compiles in the program's own process.
//
// A process of its own would take as long to start as a small kernel takes to compile, and would
// lose NVRTC's precompiled headers, which last only as long as their process. So NVRTC's own
// imports of the C library's file functions are redirected, and the rest of the program is left
// alone.
#pragma once

#include <link.h>

#include "hawk/ext.hpp"

namespace hawk::jit_libraries {

/// Returns why the library cannot be watched, or "".
std::string start_watching(const link_map& library);

/// Runs a compile, and returns the files that it read or looked for. In the place of a precompiled
/// header, those are the files that the header was made from.
FileAccesses watch_compile(const std::string& cwd, bool may_use_pch,
                           const std::function<void()>& compile);

/// NVRTC reads the clock whether or not it expands such a macro, so only the text can tell.
bool names_time_macro(std::string_view text);

}  // namespace hawk::jit_libraries
