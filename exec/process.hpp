#pragma once

#include "exec/executor.hpp"

namespace hawk::inline exec {

/// Runs a command in a new process group. The whole group is killed when this function returns or
/// this process dies. Throws, with the output so far, if the command cannot start or exceeds a
/// limit.
Outcome run_process(const Command& command, const RunLimits& limits);

}  // namespace hawk::inline exec
