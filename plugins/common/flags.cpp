#include "plugins/common/flags.hpp"

#include <algorithm>
#include <array>

#include "util/files.hpp"

namespace hawk::plugin {
namespace {

// Each is followed by a path: as the next word, after '=', or at once.
constexpr auto path_flags = std::to_array<std::string_view>({"-I",
                                                             "-L",
                                                             "-B",
                                                             "@",
                                                             "-isystem",
                                                             "-iquote",
                                                             "-idirafter",
                                                             "-include",
                                                             "-imacros",
                                                             "--include-path",
                                                             "--system-include",
                                                             "--pre-include",
                                                             "--library-path",
                                                             "--options-file",
                                                             "-optf",
                                                             "--sysroot",
                                                             "-specs",
                                                             "-fplugin",
                                                             "-fprofile-use",
                                                             "--rocm-path",
                                                             "--hip-device-lib-path",
                                                             "-Wl,--version-script",
                                                             "-Wl,-L"});

bool is_flag(std::string_view word, std::string_view name) {
  return word == name || (word.starts_with(name) && word[name.size()] == '=');
}

bool is_link_input(std::string_view word) {
  return !word.starts_with('-') && !holds(word, "=") &&
         (word.ends_with(".a") || word.ends_with(".o") || word.ends_with(".so") ||
          holds(word, ".so."));
}

// The words, and the parts of those that are lists.
Strings pieces_of(const Strings& flags) {
  Strings pieces;
  for (const auto& flag : flags) {
    const bool is_passed_on = flag.starts_with("-X") || flag.starts_with("--compiler-options");
    pieces += split(is_passed_on ? flag.substr(flag.find('=') + 1) : flag, ", \"");
  }
  return pieces;
}

}  // namespace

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
  }
}

Strings anchor_paths(const Host& host, Strings flags, const std::string& project_dir) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    std::string_view name;
    for (const auto known : path_flags) {
      if (flags[i].starts_with(known) && (known.size() <= 2 || known.ends_with("-L") ||
                                          known.starts_with("-i") || is_flag(flags[i], known))) {
        name = known;
      }
    }
    if (flags[i].starts_with("-include-")) continue;
    if (name.empty() && !is_link_input(flags[i])) continue;
    std::size_t start = name.size();
    if (flags[i] == name) {
      if (name == "-fprofile-use" || ++i == flags.size()) continue;
      start = 0;
    } else if (flags[i][start] == '=') {
      ++start;
    }
    if (flags[i][start] == '/') continue;
    // A forced include that is not in the project is looked for on the include path.
    if (name == "-include" || name == "-imacros" || name == "--pre-include") {
      const auto in_project = project_dir + "/" + flags[i].substr(start);
      host.depend(in_project);
      if (!status_of(host.work_file(in_project))) continue;
    }
    flags[i].insert(start, project_dir + "/");
  }
  return flags;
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
