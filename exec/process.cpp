#include "exec/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "exec/pipes.hpp"
#include "hawk/error.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"
#include "util/machine.hpp"

namespace hawk::inline exec {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A pseudo-terminal that is as wide as stderr, and passes every byte on as it is.
Pipe make_terminal() {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  const Fd reader(::posix_openpt(flags));
  std::array<char, 64> name{};
  const bool is_open = reader && ::unlockpt(reader.get()) == 0 &&
                       ::ptsname_r(reader.get(), name.data(), name.size()) == 0;
  const Fd writer(is_open ? ::open(name.data(), flags) : -1);
  termios modes{};
  if (!writer || ::tcgetattr(writer.get(), &modes) != 0) {
    throw Error(ErrorKind::toolchain, "cannot make a terminal: " + last_error());
  }
  ::cfmakeraw(&modes);
  ::tcsetattr(writer.get(), TCSANOW, &modes);
  winsize window{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0) ::ioctl(writer.get(), TIOCSWINSZ, &window);
  return {reader, writer};
}

std::vector<Pipe> make_streams(Command::Streams streams) {
  std::vector<Pipe> pipes;
  pipes.push_back(make_pipe());
  if (streams == Command::Streams::apart) pipes.push_back(make_pipe());
  if (streams == Command::Streams::terminal) pipes.push_back(make_terminal());
  return pipes;
}

// Reads the output that is available. Returns false once the pipe has no writer.
bool drain(int fd, std::string& output) {
  std::array<char, 16384> block;
  while (output.size() <= limits::log_bytes) {
    const auto got = ::read(fd, block.data(), block.size());
    if (got <= 0) return got < 0 && errno != EIO;
    output.append(block.data(), got);
  }
  return true;
}

}  // namespace

Outcome run_process(const Command& command, const RunLimits& limits) {
  auto pipes = make_streams(command.streams);
  const Pipe lifeline = make_pipe();
  ChildProcess group(command, pipes.front().write_end.get(), pipes.back().write_end.get(),
                     lifeline.read_end.get());
  tie(lifeline, group.id(), SIGKILL);
  std::vector<pollfd> events;
  for (Pipe& pipe : pipes) {
    pipe.write_end = Fd();
    ::fcntl(pipe.read_end.get(), F_SETFL, O_NONBLOCK);
    events.push_back({pipe.read_end.get(), POLLIN, 0});
  }
  events.push_back({group.exit_event(), POLLIN, 0});

  std::array<std::string, 2> texts;
  std::string &output = texts[0], &errors = texts[1];
  const auto stop = [&](ErrorKind kind, const std::string& why) {
    return Error(kind, name_of(command.argv[0]) + " was stopped: " + why, output);
  };
  auto next_memory_check = Clock::now() + 200ms;
  for (;;) {
    ::poll(events.data(), events.size(), group.exit_event() < 0 ? 2 : 20);
    const auto status = group.exit_status();
    for (std::size_t i = 0; i < pipes.size(); ++i) {
      if (!drain(pipes[i].read_end.get(), texts.at(i))) events[i].fd = -1;
    }
    if (output.size() + errors.size() > limits::log_bytes) {
      output.resize(std::min<std::size_t>(output.size(), 64 << 10));
      throw stop(ErrorKind::compile, "it printed more than the limit of 16 MiB");
    }
    if (status) return {*status, std::move(output), {}, std::move(errors)};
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
