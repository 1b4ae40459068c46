#include "modules/cluster/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "modules/cluster/job_runner.hpp"
#include "util/limits.hpp"

namespace hawk::cluster {
namespace {

constexpr std::chrono::milliseconds heartbeat_interval(400);

std::string greeting_frame() {
  utsname machine{};
  ::uname(&machine);
  return to_frame(encode(Greeting{std::string(version()), machine.nodename}));
}

// Compilers inherit the standard streams, and must not reach the client through them.
Fd take_stream(int number) {
  Fd taken(::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const Fd nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  ::dup2(nothing.get(), number);
  return taken;
}

// The client, at the other end of the standard streams.
class Client {
 public:
  void send(std::string_view frame) {
    const std::lock_guard lock(mutex_);
    while (!frame.empty()) {
      const auto sent = ::write(output_.get(), frame.data(), frame.size());
      if (sent < 0 && errno != EINTR) return;
      frame.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }

  // Returns nullopt once there will be no more.
  std::optional<std::string> receive(const BuildOptions& hooks) {
    for (;;) {
      if (auto message = take_frame(received_)) return message;
      while (!has_spoken(100)) {
        if (hooks.cancelled()) return std::nullopt;
      }
      std::array<char, 65536> block;
      const auto got = ::read(input_.get(), block.data(), block.size());
      if (got <= 0) return std::nullopt;
      received_.append(block.data(), got);
    }
  }

  // During a job, the client can only cancel it or go away.
  bool has_cancelled() const { return !received_.empty() || has_spoken(0); }

 private:
  bool has_spoken(int milliseconds) const {
    pollfd event{input_.get(), POLLIN, 0};
    return ::poll(&event, 1, milliseconds) > 0;
  }

  const Fd input_ = take_stream(STDIN_FILENO), output_ = take_stream(STDOUT_FILENO);
  std::mutex mutex_;
  std::string received_;
};

std::jthread start_heartbeat(Client& client) {
  return std::jthread([&client](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (
        !sleeper.wait_for(lock, stop, heartbeat_interval, [&] { return stop.stop_requested(); })) {
      client.send(to_frame(""));
    }
  });
}

[[noreturn]] void refuse_job() {
  throw Error(ErrorKind::input,
              "this is no job from hawk " + std::string(version()) +
                  "; 'hawk worker' is started through the setting cluster.command");
}

}  // namespace

void serve_streams(const Context& context, const BuildOptions& hooks) try {
  if (::isatty(STDIN_FILENO)) refuse_job();
  Client client;
  JobRunner runner(context);
  client.send(greeting_frame());
  while (const auto message = client.receive(hooks)) {
    if (message->empty()) continue;
    auto heartbeat = start_heartbeat(client);
    const auto cancelled = [&] { return hooks.cancelled() || client.has_cancelled(); };
    const auto frame = runner.answer(decode_job(*message), cancelled);
    heartbeat = {};
    client.send(frame);
  }
} catch (const Fault&) {
  refuse_job();
}

void serve_file(const Context& context, const BuildOptions& hooks, const std::string& job_file,
                const std::string& result_file) try {
  auto received = read_file(job_file, 2 * limits::job_bytes, "the job");
  std::string reply;
  if (!received.empty()) {
    const auto message = take_frame(received);
    if (!message) refuse_job();
    reply = JobRunner(context).answer(decode_job(*message), hooks.cancelled);
  }
  replace_file(result_file, {greeting_frame(), reply});
} catch (const Fault&) {
  refuse_job();
}

}  // namespace hawk::cluster
