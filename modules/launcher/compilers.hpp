// Which program a compiler's name means, and the environment that it runs in.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::launcher {

using Variables = std::map<std::string, std::string>;

/// The compiler that a single program stands for, as hawk-nvcc does for nvcc. Any other name is
/// returned as it is.
std::string without_own_prefix(const std::string& program);
bool is_compiler_of(const Plugin& plugin, const std::string& program);

/// Returns the program's path, or "" if there is none. It passes over hawk itself, other caches,
/// and the scripts that have led to this process.
std::string find_compiler(const std::string& program, const SystemView& system);

/// The caller's variables, changed only so that the compiler does not lead back to hawk.
Variables variables_for(const std::string& compiler, const Environment& environment);

}  // namespace hawk::launcher
