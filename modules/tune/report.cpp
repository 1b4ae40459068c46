#include "modules/tune/report.hpp"

#include <algorithm>

#include "modules/tune/space.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t rows_shown = 5;
constexpr std::chrono::seconds longest_silence(2);

std::string fixed(double number, const char* unit) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f%s",
                number < 10    ? 2
                : number < 100 ? 1
                               : 0,
                number, unit);
  return text.data();
}

std::string time_text(double seconds) {
  if (seconds >= 1) return fixed(seconds, " s");
  return seconds >= 1e-3 ? fixed(seconds * 1e3, " ms") : fixed(seconds * 1e6, " us");
}

// Returns the value as a literal that is valid in both TOML and Python.
std::string literal(const std::string& value) {
  const auto number = integer_in(value);
  if (number && std::to_string(*number) == value) return value;
  return '"' + replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string table_of(const std::vector<Trial>& trials, const Config& default_config) {
  const auto baseline = std::ranges::find(trials, default_config, &Trial::config);
  std::vector<Strings> rows = {{"TIME", "SPEED-UP"}};
  for (const auto& [name, value] : default_config) rows.front().push_back(name);
  std::map<std::string, std::size_t> drops;
  for (auto trial = trials.begin(); trial != trials.end(); ++trial) {
    if (!trial->dropped.empty()) ++drops[trial->dropped];
    if (!trial->dropped.empty() || (rows.size() > rows_shown && trial != baseline)) continue;
    Strings& row =
        rows.emplace_back(Strings{time_text(trial->seconds),
                                  fixed(baseline->seconds / std::max(trial->seconds, 1e-12), "x")});
    for (const auto& [name, value] : trial->config) row.push_back(value);
    if (trial == baseline) row.emplace_back("(default)");
  }
  Strings counts;
  for (const auto& [kind, count] : drops) counts.push_back(std::to_string(count) + " " + kind);
  return table(rows) + std::to_string(trials.size()) + " configs were tried" +
         (counts.empty() ? "" : ", and these dropped: " + join(counts, ", ")) + ".\n";
}

}  // namespace

Log::Log(const RequestContext& context, std::string name)
    : diagnostics_(context.diagnostics),
      name_(std::move(name)),
      least_level_(std::stol(context.settings().text("autotune_log_level"))) {}

void Log::say(Level level, const std::string& text) const {
  if (least_level_ == 0 || level < least_level_) return;
  diagnostics_.print("hawk: tuning " + name_ + ": " + text + (text.ends_with('\n') ? "" : "\n"));
}

void Log::add(const Trial& trial) {
  const auto lead = "[" + std::to_string(++done_) + "/" + std::to_string(expected_) + "] " +
                    to_string(trial.config) + ": ";
  if (!trial.dropped.empty())
    return say(warning, lead + "dropped (" + trial.dropped + "): " + trial.reason);
  const auto now = std::chrono::steady_clock::now();
  const bool is_best = !best_ || trial.seconds < *best_,
             is_due = is_best || now - last_said_ > longest_silence;
  if (is_best) best_ = trial.seconds;
  if (is_due) last_said_ = now;
  say(is_due ? info : debug,
      lead + time_text(trial.seconds) + (is_best ? ", the best so far" : ""));
}

std::string to_string(const Config& config) {
  return join(to_items(config), " ");
}

std::string summary(const Tuned& tuned, const Config& default_config) {
  Strings toml, python;
  for (const auto& [name, value] : tuned.config) {
    toml.push_back(name + " = " + literal(value));
    python.push_back('"' + name + "\": " + literal(value));
  }
  const std::string lead = tuned.origin == "search"
                               ? table_of(tuned.trials, default_config)
                               : "There was no search: this is the " + tuned.origin + " config.\n";
  return lead + table({{"hawk.toml:", "config = { " + join(toml, ", ") + " }"},
                       {"Python:", "config={" + join(python, ", ") + "}"}});
}

}  // namespace hawk::tuning
