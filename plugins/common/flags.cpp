#include "plugins/common/flags.hpp"

#include <algorithm>

#include "plugins/launch/command_line.hpp"
#include "util/files.hpp"

namespace hawk::plugin {
namespace {

// Splits the flags at commas, spaces and quotes, to expose those that are passed on to other tools.
Strings pieces_of(const Strings& flags) {
  Strings pieces;
  for (const auto& flag : flags) {
    const bool is_passed_on = flag.starts_with("-X") || flag.starts_with("--compiler-options");
    pieces += split(is_passed_on ? flag.substr(flag.find('=') + 1) : flag, ", \"");
  }
  return pieces;
}

bool writes_side_file(const std::string& flag) {
  constexpr std::string_view words =
      "-MD -MMD -keep --keep -gsplit-dwarf -fstack-usage -aux-info --serialize-diagnostics";
  constexpr std::string_view starts =
      "-MF -MJ -Map --generate-dependencies-with --generate-nonsystem-dependencies-with "
      "--dependency-output --dependency-file -keep-dir --keep-dir -save-temps --save-temps -fdump- "
      "-fcallgraph-info -ftime-trace -fsave-optimization-record -fdevice-time-trace "
      "--fdevice-time-trace --create-pch -create-pch";
  const bool is_report = flag.starts_with("-fopt-info") && holds(flag, "=") && !holds(flag, "=std");
  return is_report || is_listed(flag, words) || starts_as_listed(flag, starts);
}

}  // namespace

bool is_flag(std::string_view word, std::string_view name) {
  return word == name || (word.starts_with(name) && word[name.size()] == '=');
}

Strings values_of(const Strings& flags, std::string_view name) {
  Strings values;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (!flags[i].starts_with('-')) continue;
    const auto flag = flags[i].substr(flags[i].starts_with("--") ? 2 : 1);
    if (flag == name && i + 1 < flags.size()) values.push_back(flags[++i]);
    if (flag != name && is_flag(flag, name)) values.push_back(flag.substr(name.size() + 1));
  }
  return values;
}

std::string language_of(const Strings& flags) {
  std::string language;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] == "-x" && i + 1 < flags.size()) language = flags[++i];
    if (flags[i].starts_with("-x")) language = flags[i].substr(flags[i].starts_with("-x=") ? 3 : 2);
  }
  return language;
}

Strings without_language(const Strings& flags) {
  Strings kept;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (!flags[i].starts_with("-x")) kept.push_back(flags[i]);
    if (flags[i] == "-x") ++i;
  }
  return kept;
}

void refuse_flags(const Strings& flags, const std::string& setting, const Strings& owned,
                  const std::string& instead) {
  for (const auto& flag : flags) {
    if (std::ranges::any_of(owned, [&](const auto& name) { return is_flag(flag, name); })) {
      throw SettingError(setting, quote(flag) + " is hawk's to pass; use " + instead);
    }
  }
}

void check_flags(const Host& host, const std::string& plugin, const Strings& arch_flags,
                 const std::string& arch_setting) {
  for (const auto& setting : {plugin + ".flags", plugin + ".link_flags"}) {
    const auto flags = host.list(setting);
    refuse_flags(flags, setting, arch_flags, "the setting " + arch_setting);
    refuse_flags(flags, setting, {"-o", "--output-file"}, "--out");
    for (const auto& flag : pieces_of(flags)) {
      if (!writes_side_file(flag)) continue;
      throw SettingError(
          setting, quote(flag) +
                       " writes a file beside the output, which hawk does "
                       "not keep; " +
                       (flag.starts_with("-M") || holds(flag, "dependenc") ? "use --depfile, or run"
                                                                           : "run") +
                       " the compiler's own command line under hawk");
    }
  }
}

bool wants_debug_info(const Strings& flags) {
  const Strings others = {"-G", "--debug", "--device-debug", "-lineinfo", "--generate-line-info"};
  return std::ranges::any_of(pieces_of(flags), [&](const std::string& flag) {
    return (flag.starts_with("-g") && flag != "-g0" && !flag.starts_with("-gen")) ||
           contains(others, flag);
  });
}

Strings native_flags(const Strings& flags) {
  Strings native;
  for (const auto& flag : pieces_of(flags)) {
    if (flag.starts_with("-m") && flag.ends_with("=native")) add_unique(native, flag);
    if (flag.starts_with('@') || is_flag(flag, "-optf") || is_flag(flag, "--options-file")) {
      add_unique(native, "-march=native");
    }
  }
  return native;
}

void write_response_file(const Host& host, const std::string& name, const Strings& words) {
  std::string text;
  for (const auto& word : words) {
    for (const char c : word) {
      if (holds(" \t\v\f\"'\\#", {&c, 1})) text += '\\';
      text += c;
    }
    text += '\n';
  }
  write_file(host.work_file(name), text);
}

}  // namespace hawk::plugin
