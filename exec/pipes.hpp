#pragma once

#include "exec/spawn.hpp"

namespace hawk::inline exec {

/// Both ends are above the descriptor numbers that a child is given, and close on exec.
struct Pipe {
  Pipe(const Fd& reader, const Fd& writer);

  Fd read_end, write_end;
};

/// Both throw a toolchain error. A write to a socket can be kept from raising SIGPIPE.
Pipe make_pipe();
Pipe make_socket_pair();

/// A lifeline's write end closes even if this process is killed. This has the kernel send `signal`
/// to the whole group then.
void tie(const Pipe& lifeline, pid_t group, int signal);

}  // namespace hawk::inline exec
