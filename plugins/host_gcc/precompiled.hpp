// Precompiled headers for g++.
//
// The source is compiled unchanged, after a precompiled copy of its leading includes. So
// including those headers a second time must have no effect, and hawk checks that. g++ itself
// rejects the precompiled copy if a new define has a name that the headers use.
#pragma once

#include "plugins/common/layout.hpp"
#include "plugins/launch/by_text.hpp"
#include "plugins/launch/gcc_command.hpp"

namespace hawk::plugin::gcc {

/// Runs `command` with a precompiled header, which is built with `options` and the fixed defines.
/// Returns nullopt if there is no such header or if g++ printed anything, because only a plain
/// compile's messages name the right lines.
std::optional<Reply> compile_precompiled(const Host& host, const Layout& layout,
                                         const Strings& options, Strings command);

/// Gives a wrapped command's job a quicker way, if it can use a precompiled header.
void offer_precompiled(const Launch& launch, const CommandLine& command, TextCompile& job);

}  // namespace hawk::plugin::gcc
