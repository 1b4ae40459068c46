// hawk COMPILER ARGS..., and the programs that stand for it.
#pragma once

#include <optional>

#include "util/text.hpp"

namespace hawk::cli {

/// Returns the exit status, or nullopt if the words are one of hawk's own commands. It does not
/// return for a command that is passed through.
std::optional<int> launch_compiler(const Strings& argv);

}  // namespace hawk::cli
