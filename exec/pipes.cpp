#include "exec/pipes.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "hawk/error.hpp"

namespace hawk::inline exec {

Pipe::Pipe(const Fd& reader, const Fd& writer)
    : read_end(::fcntl(reader.get(), F_DUPFD_CLOEXEC, lifeline_fd + 1)),
      write_end(::fcntl(writer.get(), F_DUPFD_CLOEXEC, lifeline_fd + 1)) {}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(ErrorKind::toolchain, "cannot make a pipe: " + last_error());
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

Pipe make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(ErrorKind::toolchain, "cannot make a pair of sockets: " + last_error());
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

void tie(const Pipe& lifeline, pid_t group, int signal) {
  const int end = lifeline.read_end.get();
  ::fcntl(end, F_SETOWN, -group);
  ::fcntl(end, F_SETSIG, signal);
  ::fcntl(end, F_SETFL, O_ASYNC);
}

}  // namespace hawk::inline exec
