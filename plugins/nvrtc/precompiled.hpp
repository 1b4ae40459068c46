// Precompiled headers for NVRTC.
//
// NVRTC takes one only under the defines that it was made with. So a define that varies is given as
// a stand-in macro, which gets its value after the headers. Until then, expanding it is an error,
// which proves that the headers do not depend on the value.
#pragma once

#include "plugins/common/layout.hpp"

namespace hawk::plugin::nvrtc {

/// Runs NVRTC on the text in a file, with these name expressions. The options hold the defines.
using Runner =
    std::function<Reply(const std::string& text, const Strings& names, const Strings& options)>;

/// Compiles the unit with a precompiled header. Empty if there is none, or NVRTC had anything to
/// say against it.
std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout, const Runner& run);

}  // namespace hawk::plugin::nvrtc
