#include "plugins/launch/command_line.hpp"

#include <algorithm>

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

void respell(Option& option, const std::string& value) {
  std::string& word = option.words.back();
  word.replace(word.size() - option.value.size(), option.value.size(), value);
  option.value = value;
}

// Puts a mark in the place of the folders of the first input and of the output.
Strings mark_folders(const std::string& cwd, CommandLine& command) {
  Strings folders = {cwd};
  for (const auto& file : {command.inputs().front(), command.value("-o")}) {
    const bool is_plain = absolute_path(file, "/") == file && !holds(file, "/..");
    if (is_plain && parent_of(file) != "/" && is_shell_safe(file))
      add_unique(folders, parent_of(file));
  }
  // Where a depfile's lines break depends on the lengths of its paths.
  const bool has_depfile = command.has({"-MD", "-MMD"});
  for (Option& option : command.options) {
    const bool names_file = option.name.empty() || is_listed(option.name, "-o -MF -MT -MQ");
    const auto folder = parent_of(option.value);
    const auto found = std::ranges::find(folders, folder);
    if (!names_file || !option.value.starts_with('/') || found == folders.end() ||
        !is_shell_safe(folder)) {
      continue;
    }
    const auto length = has_depfile ? " of " + std::to_string(folder.size()) + " bytes" : "";
    respell(option, "<folder " + std::to_string(found - folders.begin()) + length + ">/" +
                        name_of(option.value));
  }
  return folders;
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

Reading start_reading(const Launch& launch, CommandLine command, std::string_view path_flags,
                      bool is_movable) {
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
    respell(option, relative);
    is_respelled = true;
  }
  reading.argv = is_respelled ? command.words_without({}) : launch.argv();
  reading.sources = command.inputs();
  reading.output = command.value("-o");
  if (is_movable && !reading.sources.empty()) {
    reading.movable_folders = mark_folders(launch.cwd(), command);
  }
  // This is the number of nvcc's threads.
  const auto has_no_effect = [](const Option& each) {
    return each.name == "-t" && !each.value.empty();
  };
  std::erase_if(command.options, has_no_effect);
  reading.key = command.words_without({});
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
