#pragma once

#include <sys/types.h>

#include "exec/process.hpp"

namespace hawk::inline exec {

/// The descriptor on which a child holds its lifeline, the pipe that kills it when hawk dies. The
/// number is above those that shell scripts redirect.
inline constexpr int lifeline_fd = 10;

/// Starts a command as the leader of a new process group, with default signal handling and empty
/// input. It inherits only `output`, as both of its output streams, and `lifeline`. Both must be
/// above `lifeline_fd`. Throws a toolchain error if it cannot start.
pid_t spawn(const Command& command, int output, int lifeline);

/// A descriptor that is readable once the process has ended, or -1 before Linux 5.3.
int open_exit_event(pid_t process);

}  // namespace hawk::inline exec
