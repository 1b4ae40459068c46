#include "exec/coprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "hawk/error.hpp"

namespace hawk::inline exec {
namespace {

constexpr std::size_t most_errors_kept = 4096;
constexpr std::chrono::seconds time_to_end(2);

// Returns false once the pipe has no writer.
bool read_some(const Fd& pipe, std::string& text) {
  std::array<char, 65536> block;
  const auto got = ::read(pipe.get(), block.data(), block.size());
  if (got > 0) text.append(block.data(), got);
  return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

}  // namespace

Coprocess::Coprocess(const Command& command)
    : child_(command, output_.write_end.get(), error_stream_.write_end.get(),
             lifeline_.read_end.get(), input_.read_end.get()) {
  tie(lifeline_, child_.id(), SIGTERM);
  input_.read_end = Fd();
  for (Pipe* pipe : {&output_, &error_stream_}) {
    pipe->write_end = Fd();
    ::fcntl(pipe->read_end.get(), F_SETFL, O_NONBLOCK);
  }
}

Coprocess::~Coprocess() {
  close_input();
  output_.read_end = Fd();
  if (wait(time_to_end) || is_terminated_) return;
  terminate();
  wait(time_to_end);
}

bool Coprocess::transfer(std::string_view& unsent, std::string& received,
                         std::chrono::milliseconds patience) {
  std::array<pollfd, 3> events{{{unsent.empty() ? -1 : input_.write_end.get(), POLLOUT, 0},
                                {output_.read_end.get(), POLLIN, 0},
                                {error_stream_.read_end.get(), POLLIN, 0}}};
  ::poll(events.data(), events.size(), static_cast<int>(patience.count()));
  const auto& [input, output, errors] = events;
  if (input.revents) {
    const auto sent = ::send(input.fd, unsent.data(), unsent.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent > 0) unsent.remove_prefix(sent);
    // It takes no more input. Its output will tell what became of it.
    if (sent < 0 && errno != EAGAIN && errno != EINTR) unsent = {};
  }
  if (errors.revents) read_errors();
  return !output.revents || read_some(output_.read_end, received);
}

std::optional<int> Coprocess::wait(std::chrono::milliseconds patience) try {
  for (const auto end = std::chrono::steady_clock::now() + patience;;) {
    const auto status = child_.exit_status();
    read_errors();
    if (status || std::chrono::steady_clock::now() >= end) return status;
    pollfd event{child_.exit_event(), POLLIN, 0};
    ::poll(&event, 1, 10);
  }
} catch (const Error&) {
  return 0;  // Another thread of this program has reaped it.
}

void Coprocess::close_input() {
  // A forked child may have a copy of the descriptor, so closing it would not be enough.
  ::shutdown(input_.write_end.get(), SHUT_WR);
}

void Coprocess::terminate() {
  if (!std::exchange(is_terminated_, true) && !wait({})) ::kill(-child_.id(), SIGTERM);
}

void Coprocess::read_errors() {
  if (error_stream_.read_end && !read_some(error_stream_.read_end, errors_)) {
    error_stream_.read_end = Fd();
  }
  if (errors_.size() > most_errors_kept) errors_.erase(0, errors_.size() - most_errors_kept);
}

}  // namespace hawk::inline exec
