#include "core/settings/table.hpp"

namespace hawk::inline core::inline settings {

bool SettingSpec::is_list() const {
  return type == SettingType::list || type == SettingType::archs || type == SettingType::words ||
         adds_up();
}

bool SettingSpec::adds_up() const {
  return type == SettingType::paths || type == SettingType::flags || type == SettingType::defines ||
         type == SettingType::versioned_paths;
}

std::string SettingSpec::variable() const {
  std::string out = "HAWK_";
  for (const char c : name) out += c == '.' ? '_' : static_cast<char>(std::toupper(c));
  return out;
}

const SettingsTable& core_settings() {
  using enum SettingType;
  static const auto* const table = [] {
    const std::initializer_list<SettingSpec> specs = {
        {"opt_level",
         opt_level,
         Effect::compile,
         "O3",
         "How hard to optimise.",
         {"O0", "O1", "O2", "O3"}},
        {"std",
         choice,
         Effect::compile,
         "c++17",
         "The C++ standard.",
         {"c++11", "c++14", "c++17", "c++20", "c++23"}},
        {"include_dirs", paths, Effect::compile, "", "Folders to search for headers."},
        {.name = "immutable_include_dirs",
         .type = versioned_paths,
         .help = "More folders of headers, as FOLDER=VERSION. Repeated hits do not check their "
                 "files, so change the version whenever one changes.",
         .affects_key = true},
        {"defines", defines, Effect::compile, "", "Macros, as NAME or NAME=VALUE."},
        {"name_expressions", list, Effect::compile, "",
         "Templates to instantiate, such as reduce<float, 256>. The result gives their symbols."},
        {.name = "pass_env",
         .type = list,
         .help = "Further variables that compilers see. Their values enter the key.",
         .affects_key = true},
        {.name = "ignore_warnings",
         .type = list,
         .help = "Warnings to leave out, by name.",
         .split = [](auto text) { return split(replace_all(lower(text), "_", "-"), ",; \t\r\n"); }},
        {"compile", boolean, Effect::none, "true", "False makes a miss an error."},
        {"plugin_path", paths, Effect::none, "", "Folders of plugins, searched before hawk's own."},
        {"cache.dir", path, Effect::none, "",
         "Where the cache lives. By default $XDG_CACHE_HOME/hawk, else ~/.cache/hawk."},
        {"cache.max_size", size, Effect::none, "5GiB",
         "The cache evicts its least recently used entries to stay near this size."},
        {"cache.mode",
         choice,
         Effect::none,
         "on",
         "Whether the cache is read and written.",
         {"on", "read-only", "off"}},
        {"temp_dir", path, Effect::none, "",
         "Where compilers work. By default $TMPDIR, else /tmp."},
        {"timeout", seconds, Effect::none, "1800", "The seconds that one compile may take."},
        {"jobs", integer, Effect::none, "",
         "The most compilers to run at once. By default, or with 0, the usable cores."},
        {"max_memory", size, Effect::none, "",
         "A compiler that uses more is stopped. By default three quarters of the usable memory."},
    };
    auto* made = new SettingsTable;
    for (const auto& spec : specs) made->emplace(spec.name, spec);
    return made;
  }();
  return *table;
}

}  // namespace hawk::inline core::inline settings
