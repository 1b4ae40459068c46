#include "modules/launcher/conditions.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "util/format.hpp"

namespace hawk::launcher {
namespace {

constexpr const char* condition_fact = "condition";

// They decide the language, colours and width of a compiler's messages.
constexpr std::array message_variables = {
    "LANG",    "LANGUAGE",   "LC_ALL",   "LC_CTYPE",  "LC_MESSAGES",
    "COLUMNS", "GCC_COLORS", "GCC_URLS", "TERM_URLS", "EDG_COLORS",
    "NOCOLOR", "NO_COLOR",   "TERM",     "COLORTERM", "GCC_EXTRA_DIAGNOSTIC_OUTPUT"};

std::string variable_value(const SystemView& system, const std::string& name) {
  const auto value = system.find_variable(name);
  return value ? "=" + std::string(*value) : "";
}

std::string terminal_value(const SystemView& system) {
  winsize window{};
  std::string value =
      ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 ? std::to_string(window.ws_col) : "none";
  for (const auto* name : message_variables) value += variable_value(system, name) + "\n";
  return value;
}

std::string value_of(const SystemView& system, const std::string& name) {
  if (name == terminal_condition) return terminal_value(system);
  if (!name.starts_with('/')) return variable_value(system, name);
  const auto file = system.status(name);
  return file ? format_text("{} {}", file->stamp.modified_ns / 1'000'000'000, file->stamp.size)
              : "";
}

// A variable can hold a secret, and records go to other machines. A shortcut needs no evidence of
// this, as it checks the conditions again.
std::string digest_of(const SystemView& system, const std::string& name) {
  const auto value = value_of(system.unrecorded(), name);
  return value.empty() ? value : hex(sha256(value).substr(0, 16));
}

}  // namespace

bool is_condition(const Fact& fact) {
  return fact.what == condition_fact;
}

void add_condition(const SystemView& system, const std::string& name, Record& record) {
  if (std::ranges::count(record.facts, name, &Fact::name) > 0) return;
  record.facts.push_back({condition_fact, name, digest_of(system, name)});
}

std::vector<Change> unmet_conditions(const SystemView& system, const Record& record) {
  std::vector<Change> changes;
  for (const Fact& fact : record.facts) {
    if (!is_condition(fact)) continue;
    const auto now = digest_of(system, fact.name);
    if (now == fact.value) continue;
    const bool is_file = fact.name.starts_with('/');
    changes.push_back({is_file ? "source" : "environment",
                       is_file ? "the time of " + display_path(fact.name, system.cwd()) : fact.name,
                       fact.value.substr(0, 8), now.substr(0, 8)});
  }
  return changes;
}

}  // namespace hawk::launcher
