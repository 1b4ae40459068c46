#include "modules/tune/runner.hpp"

#include <csignal>
#include <cstring>

namespace hawk::tuning {
namespace {

using Clock = std::chrono::steady_clock;

// A candidate this many times slower than the default cannot win, so it is treated as hung.
constexpr int slowdown_of_a_hang = 10;
constexpr std::chrono::seconds grace(2);

std::string last_line(const std::string& output) {
  const auto lines = split(output, "\n");
  return lines.empty() ? "" : ": " + lines.back().substr(0, 300);
}

}  // namespace

Runner::Runner(const RequestContext& context)
    : context_(context),
      folder_(context.request.temp_dir(context.system)),
      tolerances_(context.settings().text("autotune_tolerance")) {}

Trial Runner::run(const Config& config, const Result& built) {
  Trial trial{config};
  measure(built, trial);
  if (time_limit_ || !trial.dropped.empty()) return trial;
  time_limit_ = grace + (slowdown_of_a_hang * longest_run_);
  check_reference(built, config);
  return trial;
}

std::optional<std::string> Runner::run_program(const Strings& argv, Trial& trial,
                                               const Strings& variables) {
  const Environment& environment = *environment_;
  Command command{argv, variables, environment.cwd};
  for (const auto& [name, value] : environment.variables) {
    const auto start = std::string(name) + "=";
    const auto is_given = [&](const std::string& item) { return item.starts_with(start); };
    if (std::ranges::none_of(variables, is_given))
      command.environment.push_back(start + std::string(value));
  }
  const auto limit = time_limit_.value_or(context_.settings().duration("timeout"));
  const auto drop = [&](const char* kind, const std::string& reason) {
    trial.dropped = kind;
    trial.reason = reason;
    return std::nullopt;
  };
  try {
    const auto start = Clock::now();
    const auto memory = context_.settings().bytes("max_memory");
    auto [status, output, accesses, no_errors] = context_.services.executor.run(
        command, {start + limit, memory, context_.diagnostics.hooks.cancelled});
    longest_run_ = std::max(longest_run_, Clock::now() - start);
    if (status == 0) return output;
    if (status > 128 && status < 128 + SIGRTMIN)
      return drop("crashed", ::strsignal(status - 128) + last_line(output));
    return drop("failed", "exit status " + std::to_string(status) + last_line(output));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::compile) return drop("failed", error.what());
    if (error.kind() != ErrorKind::timeout) throw;
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(limit).count();
    return drop("hung", "it was stopped after " + std::to_string(seconds) + " s");
  }
}

}  // namespace hawk::tuning
