// Times the user's own program. What it prints is its output, apart from the lines that differ
// between two runs of the default config, and a line "hawk_seconds=X" that gives its own timing.
#include <algorithm>

#include "modules/tune/closeness.hpp"
#include "modules/tune/runner.hpp"
#include "modules/tune/space.hpp"
#include "settings/parse.hpp"

namespace hawk::tuning {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view timing_mark = "hawk_seconds=";
constexpr int least_runs = 2, most_runs = 10;
constexpr std::chrono::milliseconds enough_time(100);

std::optional<double> printed_float(const std::string& word) {
  const bool is_negative = word.starts_with('-');
  const auto size = parse_fraction(word.substr(is_negative ? 1 : 0));
  return size ? std::optional(is_negative ? -*size : *size) : std::nullopt;
}

bool lines_agree(const std::string& expected, const std::string& found, double tolerance) {
  const auto words_agree = [&](const std::string& a, const std::string& b) {
    if (a == b || (integer_in(a) && integer_in(b))) return a == b;
    const auto x = printed_float(a), y = printed_float(b);
    return x && y && is_close(*x, *y, tolerance, 0);
  };
  constexpr std::string_view between = " \t\r,;:=()[]{}";
  return std::ranges::equal(split(expected, between), split(found, between), words_agree);
}

class CommandRunner : public Runner {
 public:
  CommandRunner(const Setup& setup, Strings command)
      : Runner(setup), command_(std::move(command)) {}

 private:
  void measure(const Result& built, Trial& trial) override {
    const auto argv = install(built);
    Strings config;
    for (const auto& item : items_of(trial.config)) {
      config.push_back(is_shell_safe(item) ? item : "'" + replace_all(item, "'", "'\\''") + "'");
    }
    const auto began = Clock::now();
    for (int run = 0; run < least_runs || (run < most_runs && Clock::now() - began < enough_time);
         ++run) {
      const auto start = Clock::now();
      const auto output = run_program(argv, trial, {"HAWK_CONFIG=" + join(config, " ")});
      if (!output) return;
      double seconds = std::chrono::duration<double>(Clock::now() - start).count();
      Strings lines;
      for (const auto& line : split(*output, "\n")) {
        const auto own = line.starts_with(timing_mark)
                             ? parse_fraction(trim(line.substr(timing_mark.size())))
                             : std::nullopt;
        own ? void(seconds = *own) : lines.push_back(line);
      }
      has_reference() ? compare(lines, trial) : learn(lines, run);
      if (!trial.dropped.empty()) return;
      // The first run only warms up.
      if (run > 0) trial.seconds = run == 1 ? seconds : std::min(trial.seconds, seconds);
    }
  }

  // Each candidate has the same path, in case the program prints it.
  Strings install(const Result& built) const {
    const Artifact& artifact = built.artifacts.front();
    const auto& [target, entry] = *artifact.entries.begin();
    const auto file = folder_.path() + "/candidate." + target + "." + entry.extension;
    remove_tree(file);
    write_file(file, entry.binary, 0700);
    Strings argv;
    for (const auto& word : command_) argv.push_back(replace_all(word, "{}", file));
    argv.front() = setup_.session.environment.find_program(argv.front());
    if (!argv.front().empty()) return argv;
    throw Error(ErrorKind::input, quote(command_.front()) + " is not a program that can be run");
  }

  void learn(const Strings& lines, int run) {
    if (run == 0) expected_.assign(lines.begin(), lines.end());
    is_length_steady_ &= lines.size() == expected_.size();
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      if (i >= lines.size() || expected_[i] != lines[i]) expected_[i].reset();
    }
  }

  void compare(const Strings& lines, Trial& trial) const {
    const auto count =
        is_length_steady_ ? std::max(lines.size(), expected_.size()) : expected_.size();
    for (std::size_t i = 0; i < count; ++i) {
      const auto expected = i < expected_.size() ? expected_[i] : "";
      const auto found = i < lines.size() ? lines[i] : "";
      if (!expected || lines_agree(*expected, found, tolerance_.value_or(default_tolerance(4))))
        continue;
      trial.dropped = "wrong";
      trial.reason =
          "it printed " + quote(found.substr(0, 100)) + " for " + quote(expected->substr(0, 100));
      return;
    }
  }

  const Strings command_;
  std::vector<std::optional<std::string>> expected_;
  bool is_length_steady_ = true;
};

}  // namespace

std::unique_ptr<Runner> command_runner(const Setup& setup, const Workload& workload) {
  return std::make_unique<CommandRunner>(setup, workload.command);
}

}  // namespace hawk::tuning
