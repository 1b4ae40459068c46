#include "plugins/launch/command_line.hpp"

#include <algorithm>

#include "util/limits.hpp"

namespace hawk::plugin {
namespace {

template <class Test>
bool any_listed(std::string_view list, const Test& test) {
  while (!list.empty()) {
    const auto item = list.substr(0, list.find(' '));
    if (test(item)) return true;
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return false;
}

// The watch does not see into these, and what comes through a pipe cannot be read twice.
bool is_stream(const std::string& path) {
  return path == "-" || path.starts_with("/proc/") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

}  // namespace

bool CommandLine::has(std::initializer_list<std::string_view> names) const {
  return std::ranges::any_of(
      options, [&](const Option& each) { return std::ranges::count(names, each.name) > 0; });
}

Strings CommandLine::values(std::string_view name) const {
  Strings found;
  for (const Option& option : options) {
    if (option.name == name) found.push_back(option.value);
  }
  return found;
}

std::string CommandLine::value(std::string_view name) const {
  const auto all = values(name);
  return all.empty() ? "" : all.back();
}

Strings CommandLine::words_without(std::initializer_list<std::string_view> names) const {
  Strings words = {compiler};
  for (const Option& option : options) {
    if (std::ranges::count(names, option.name) == 0) words += option.words;
  }
  return words;
}

bool is_listed(std::string_view word, std::string_view list) {
  return any_listed(list, [&](std::string_view item) { return word == item; });
}

bool starts_as_listed(std::string_view word, std::string_view list) {
  return any_listed(list, [&](std::string_view item) { return word.starts_with(item); });
}

Strings words_in_file(const std::string& path) {
  expect(!is_stream(path));
  const auto words = split_words(read_file(path, limits::source_bytes, "the response file"));
  expect(words.has_value());
  return words.value_or(Strings());
}

Reading start_reading(const Launch& launch, CommandLine command, std::string_view path_flags) {
  Reading reading;
  bool is_respelled = false;
  for (Option& option : command.options) {
    const bool is_path = option.name.empty() || is_listed(option.name, path_flags);
    const bool names_file = is_path || option.name == "-o" || option.name == "-MF";
    if (names_file && is_stream(option.value)) reading.pass_through = "standard-stream";
    // To nvcc, a comma separates paths.
    if (!is_path || holds(option.value, ",")) continue;
    const auto relative = launch.relative_path(option.value);
    if (relative == option.value) continue;
    std::string& word = option.words.back();
    word.replace(word.size() - option.value.size(), option.value.size(), relative);
    option.value = relative;
    is_respelled = true;
  }
  reading.key = command.words_without({});
  reading.argv = is_respelled ? reading.key : launch.argv();
  reading.sources = command.inputs();
  reading.output = command.value("-o");
  return reading;
}

bool is_script_with_own_work(const std::string& program) {
  const auto start = read_start(program);
  if (!start.starts_with("#!")) return false;
  auto lines = split(start, "\n");
  std::erase_if(lines,
                [](const auto& line) { return trim(line).empty() || trim(line).starts_with('#'); });
  return lines.size() != 1 || !lines.front().starts_with("exec ") || holds(lines.front(), ">");
}

}  // namespace hawk::plugin
