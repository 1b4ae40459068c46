#include "exec/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "exec/spawn.hpp"
#include "hawk/error.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"
#include "util/machine.hpp"

namespace hawk::inline exec {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Error(ErrorKind::toolchain, "cannot make a pipe: " + last_error());
    }
    // Move both ends above the descriptor numbers that the child is given.
    read_end = Fd(::fcntl(Fd(ends[0]).get(), F_DUPFD_CLOEXEC, lifeline_fd + 1));
    write_end = Fd(::fcntl(Fd(ends[1]).get(), F_DUPFD_CLOEXEC, lifeline_fd + 1));
  }
  Fd read_end, write_end;
};

// The lifeline is a pipe whose write end closes even if this process is killed. The kernel then
// signals the owner of the read end. Make that signal a SIGKILL to the whole group.
void tie(const Pipe& lifeline, pid_t group) {
  const int end = lifeline.read_end.get();
  ::fcntl(end, F_SETOWN, -group);
  ::fcntl(end, F_SETSIG, SIGKILL);
  ::fcntl(end, F_SETFL, O_ASYNC);
}

// Reads the output that is available. Returns false once the pipe has no writer.
bool drain(int fd, std::string& output) {
  std::array<char, 16384> block;
  while (output.size() <= limits::log_bytes) {
    const auto got = ::read(fd, block.data(), block.size());
    if (got <= 0) return got < 0;
    output.append(block.data(), got);
  }
  return true;
}

}  // namespace

Outcome run_process(const Command& command, const RunLimits& limits) {
  Pipe pipe;
  const Pipe lifeline;
  ChildProcess group(command, pipe.write_end.get(), lifeline.read_end.get());
  tie(lifeline, group.id());
  pipe.write_end = Fd();
  ::fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);

  std::string output;
  const auto stop = [&](ErrorKind kind, const std::string& why) {
    return Error(kind, name_of(command.argv[0]) + " was stopped: " + why, output);
  };
  std::array<pollfd, 2> events{{{pipe.read_end.get(), POLLIN, 0}, {group.exit_event(), POLLIN, 0}}};
  auto next_memory_check = Clock::now() + 200ms;
  for (;;) {
    ::poll(events.data(), events.size(), group.exit_event() < 0 ? 2 : 20);
    const auto status = group.exit_status();
    if (!drain(pipe.read_end.get(), output)) events[0].fd = -1;
    if (output.size() > limits::log_bytes) {
      output.resize(64 << 10);
      throw stop(ErrorKind::compile, "it printed more than the limit of 16 MiB");
    }
    if (status) return {*status, std::move(output)};
    if (limits.cancelled && limits.cancelled()) throw stop(ErrorKind::cancelled, "cancelled");
    if (Clock::now() > limits.deadline) {
      throw stop(ErrorKind::timeout, "it ran past the time limit; the setting 'timeout' raises it");
    }
    if (Clock::now() > next_memory_check) {
      const auto most = limits.memory_bytes ? limits.memory_bytes : usable_memory().total / 4 * 3;
      if (memory_of_group(group.id()) > most) {
        throw stop(ErrorKind::compile, "it used more than " + std::to_string(most >> 20) +
                                           " MiB of memory; the setting 'max_memory' raises that");
      }
      next_memory_check = Clock::now() + 200ms;
    }
  }
}

}  // namespace hawk::inline exec
