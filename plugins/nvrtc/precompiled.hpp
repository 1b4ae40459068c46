// Precompiled headers for NVRTC.
//
// NVRTC accepts a precompiled header only with the defines that it was made with. So a define that
// varies is set to a placeholder macro, which gets its value after the headers. Until then,
// expanding the placeholder is an error, which proves that the headers do not depend on the value.
#pragma once

#include "plugins/common/layout.hpp"

namespace hawk::plugin::nvrtc {

/// Runs NVRTC on the text in a file, with these name expressions. The options hold the defines.
using Runner =
    std::function<Reply(const std::string& text, const Strings& names, const Strings& options)>;

/// Compiles the unit with a precompiled header. Returns nullopt if there is no such header, or if
/// NVRTC printed any diagnostic.
std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout, const Runner& run);

}  // namespace hawk::plugin::nvrtc
