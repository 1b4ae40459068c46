// Times the user's own program. What it prints is its output, apart from the words that differ
// between two runs of the default config, and a line "hawk_seconds=X" that gives its own timing.
#include <algorithm>

#include "modules/tune/compare.hpp"
#include "modules/tune/runner.hpp"
#include "modules/tune/space.hpp"
#include "util/quantities.hpp"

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

Strings words_of(const std::string& line) {
  return split(line, " \t\r,;:=()[]{}");
}

// An empty `expected` marks a word that varies between runs, and matches anything.
bool words_agree(const std::string& expected, const std::string& found, double tolerance) {
  if (expected.empty() || expected == found) return true;
  const auto x = printed_float(expected), y = printed_float(found);
  return x && y && !(integer_in(expected) && integer_in(found)) && is_close(*x, *y, tolerance, 0);
}

// A line of the default config's output.
struct Line {
  std::string text;
  std::optional<Strings> words;  // This is nullopt if the number of words varies between runs.
};

class CommandRunner : public Runner {
 public:
  CommandRunner(const RequestContext& context, Strings command)
      : Runner(context), command_(std::move(command)) {}

 private:
  void measure(const Result& built, Trial& trial) override {
    const auto argv = install(built);
    Strings config;
    for (const auto& item : to_items(trial.config)) {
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
        if (own) {
          seconds = *own;
        } else {
          lines.push_back(line);
        }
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
    argv.front() = context_.system.find_program(argv.front());
    if (!argv.front().empty()) return argv;
    throw Error(ErrorKind::input, quote(command_.front()) + " is not a program that can be run");
  }

  void learn(const Strings& lines, int run) {
    for (const auto& line : run == 0 ? lines : Strings())
      expected_.push_back({line, words_of(line)});
    is_length_steady_ &= lines.size() == expected_.size();
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      auto& known = expected_[i].words;
      const auto words = words_of(i < lines.size() ? lines[i] : "");
      if (known && known->size() != words.size()) known.reset();
      for (std::size_t j = 0; known && j < words.size(); ++j) {
        if ((*known)[j] != words[j]) (*known)[j].clear();
      }
    }
  }

  void check_reference(const Result&, const Config&) override {
    const auto has_number = [](const Line& line) {
      return line.words && join(*line.words, "").find_first_of("0123456789") != std::string::npos;
    };
    if (std::ranges::any_of(expected_, has_number)) return;
    context_.warn({"not-checked",
                   "the command prints no number that is the same in each run, so a "
                   "wrong candidate is dropped only if the command fails"});
  }

  void compare(const Strings& lines, Trial& trial) const {
    const auto agree = [&](const auto& a, const auto& b) {
      return words_agree(a, b, tolerances_.of(DType::of<float>()));
    };
    const auto count =
        is_length_steady_ ? std::max(lines.size(), expected_.size()) : expected_.size();
    for (std::size_t i = 0; i < count; ++i) {
      const auto expected = i < expected_.size() ? expected_[i] : Line{"", Strings()};
      const auto found = i < lines.size() ? lines[i] : "";
      if (!expected.words || std::ranges::equal(*expected.words, words_of(found), agree)) continue;
      trial.dropped = "wrong";
      trial.reason = "it printed " + quote(found.substr(0, 100)) + " for " +
                     quote(expected.text.substr(0, 100));
      return;
    }
  }

  const Strings command_;
  std::vector<Line> expected_;
  bool is_length_steady_ = true;
};

}  // namespace

std::unique_ptr<Runner> command_runner(const RequestContext& context, const Workload& workload) {
  return std::make_unique<CommandRunner>(context, workload.command);
}

}  // namespace hawk::tuning
