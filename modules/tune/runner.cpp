#include "modules/tune/runner.hpp"

#include <csignal>
#include <cstring>

#include "settings/parse.hpp"

namespace hawk::tuning {
namespace {

using Clock = std::chrono::steady_clock;

// Whatever is so much slower than the default could not have won.
constexpr int slowdown_of_a_hang = 10;
constexpr std::chrono::seconds grace(2);

std::string last_line(const std::string& output) {
  const auto lines = split(output, "\n");
  return lines.empty() ? "" : ": " + lines.back().substr(0, 300);
}

}  // namespace

Runner::Runner(const Setup& setup)
    : setup_(setup),
      folder_(setup.temp_dir()),
      tolerance_(parse_fraction(setup.settings.text("autotune_tolerance"))) {}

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
  const Environment& environment = setup_.session.environment;
  Command command{argv, variables, environment.cwd};
  for (const auto& [name, value] : environment.variables) {
    const auto start = std::string(name) + "=";
    const auto is_given = [&](const std::string& item) { return item.starts_with(start); };
    if (std::ranges::none_of(variables, is_given))
      command.environment.push_back(start + std::string(value));
  }
  const auto limit = time_limit_.value_or(
      std::chrono::duration_cast<Duration>(std::chrono::duration<double>(setup_.timeout_seconds)));
  const auto drop = [&](const char* kind, const std::string& reason) {
    trial.dropped = kind;
    trial.reason = reason;
    return std::nullopt;
  };
  try {
    const auto start = Clock::now();
    const auto memory = parse_size(setup_.settings.text("max_memory")).value_or(0);
    auto [status, output] =
        run_process(command, {start + limit, memory, setup_.session.hooks.cancelled});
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
