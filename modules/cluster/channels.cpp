#include "modules/cluster/channels.hpp"

#include "exec/coprocess.hpp"
#include "exec/installation.hpp"
#include "util/limits.hpp"

namespace hawk::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 50ms, time_to_cancel = 2000ms;

// Returns the worker's host.
std::string read_greeting(std::string_view message) {
  auto greeting = decode_greeting(message);
  if (greeting.version == version()) return std::move(greeting.host);
  throw Fault("it runs hawk " + greeting.version + ", and this is " + std::string(version()));
}

[[noreturn]] void report_end(Coprocess& process, const std::string& program) {
  const auto status = process.wait(500ms);
  const auto lines = split(process.errors(), "\r\n");
  // srun adds lines of its own after the cause.
  const Strings last(lines.end() - std::min<std::ptrdiff_t>(std::ssize(lines), 3), lines.end());
  throw Fault(
      name_of(program) + " ended" + (status ? " with status " + std::to_string(*status) : "") +
      (last.empty() ? "" : ": " + printable(without_passwords(join(last, "; ").substr(0, 400)))));
}

Command with_worker(Command command, const Strings& operands) {
  command.argv.insert(command.argv.end(), {command_path(), "worker"});
  command.argv.insert(command.argv.end(), operands.begin(), operands.end());
  return command;
}

class StreamChannel : public Channel {
 public:
  explicit StreamChannel(const Command& command)
      : program_(command.argv.front()), process_(command) {}
  ~StreamChannel() override { StreamChannel::dismiss(); }

  bool is_ready() override {
    if (has_greeted_) return true;
    std::string_view nothing;
    if (!process_.transfer(nothing, received_, 0ms)) report_end(process_, program_);
    skip_noise(received_);
    if (!received_.starts_with("hawk-worker ")) return false;
    const auto message = take_frame(received_);
    if (message) host = read_greeting(*message);
    return is_idle_ = has_greeted_ = message.has_value();
  }

  std::optional<std::string> exchange(std::string_view message, const Patience& patience) override {
    is_idle_ = false;
    const auto frame = to_frame(message);
    std::string_view unsent = frame;
    auto reply = converse(unsent, patience);
    if (!reply) cancel(std::string(unsent));
    is_idle_ = true;
    return reply;
  }

  // A worker that is still in the engine's queue, or does not answer, would not see its input end.
  void dismiss() override {
    process_.close_input();
    if (!is_idle_) process_.terminate();
  }

  bool is_lasting() const override { return true; }

 private:
  std::optional<std::string> converse(std::string_view& unsent, const Patience& patience) {
    for (auto last_sign = Clock::now();;) {
      while (auto message = take_frame(received_)) {
        if (!message->empty()) return message;
      }
      if (patience.cancelled && patience.cancelled()) return std::nullopt;
      const auto before = std::pair(unsent.size(), received_.size());
      if (!process_.transfer(unsent, received_, poll_interval)) report_end(process_, program_);
      const auto now = Clock::now();
      if (before != std::pair(unsent.size(), received_.size())) last_sign = now;
      if (now > patience.deadline) throw Timeout("it did not finish within timeout");
      if (now - last_sign > patience.silence)
        throw Timeout("it was silent for longer than cluster.timeout");
    }
  }

  // The worker answers a cancelled job too, and can then take the next.
  void cancel(std::string rest) {
    rest += to_frame("");
    std::string_view unsent = rest;
    converse(unsent, {time_to_cancel, Clock::now() + time_to_cancel, {}});
    while (!unsent.empty()) process_.transfer(unsent, received_, poll_interval);
  }

  const std::string program_;
  Coprocess process_;
  std::string received_;
  bool has_greeted_ = false, is_idle_ = false;
};

class EngineChannel : public Channel {
 public:
  explicit EngineChannel(Engine engine) : engine_(std::move(engine)) {}

  std::optional<std::string> exchange(std::string_view message, const Patience& patience) override {
    bool is_cancelled = false, is_late = false;
    const auto is_unwanted = [&] {
      is_cancelled = is_cancelled || (patience.cancelled && patience.cancelled());
      is_late = Clock::now() > patience.deadline;
      return is_cancelled || is_late;
    };
    std::string received;
    try {
      received = engine_(message.empty() ? "" : to_frame(message), is_unwanted);
    } catch (const std::runtime_error& error) {
      if (!is_cancelled && !is_late) throw Fault(error.what());
    }
    if (is_cancelled) return std::nullopt;
    if (is_late) {
      throw Timeout(message.empty() ? "none started within cluster.timeout"
                                    : "it did not finish within timeout");
    }
    const auto next = [&] {
      auto taken = take_frame(received);
      if (!taken) throw Fault("its result is cut short");
      return std::move(*taken);
    };
    host = read_greeting(next());
    return message.empty() ? "" : next();
  }

 private:
  const Engine engine_;
};

}  // namespace

std::unique_ptr<Channel> stream_channel(Command command) try {
  return std::make_unique<StreamChannel>(with_worker(std::move(command), {}));
} catch (const Error& error) {
  throw Fault(error.what());
}

std::unique_ptr<Channel> engine_channel(Engine engine) {
  return std::make_unique<EngineChannel>(std::move(engine));
}

Engine file_engine(Command command, std::string temp_dir) {
  return [command = with_worker(std::move(command), {"job", "result"}),
          temp_dir = std::move(temp_dir)](std::string_view job,
                                          const std::function<bool()>& is_unwanted) {
    const WorkDir folder(temp_dir);
    write_file(folder.path() + "/job", job);
    Coprocess process({command.argv, command.environment, folder.path()});
    process.close_input();
    for (bool is_open = true; !process.wait(is_open ? 0ms : poll_interval);) {
      if (is_unwanted()) {
        process.terminate();
        return std::string();
      }
      std::string_view nothing;
      std::string ignored;
      is_open = is_open && process.transfer(nothing, ignored, poll_interval);
    }
    const auto result = folder.path() + "/result";
    if (!status_of(result)) report_end(process, command.argv.front());
    return read_file(result, 2 * limits::job_bytes, "the worker's result");
  };
}

}  // namespace hawk::cluster
