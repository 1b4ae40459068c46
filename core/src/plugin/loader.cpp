#include "plugin/loader.hpp"

#include <link.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>

#include "plugin/module.hpp"
#include "util/files.hpp"

namespace hawk {
namespace {

constexpr const char* watcher_in_home = "/core/hawk-watch.so";

std::string find_own_file() {
  const Ledger::Scope unrecorded(nullptr);
  Dl_info info{};
  link_map* module = nullptr;
  ::dladdr1(watcher_in_home, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  if (module && module->l_name[0]) return real_path(module->l_name);
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

// Code stays loaded, so a file that has changed since the first load may not be what runs.
void note_code(const std::string& file) {
  static const auto first_load = std::chrono::system_clock::now().time_since_epoch();
  const auto status = status_of(file);
  if (!status || std::chrono::nanoseconds(Stamp::of(*status).changed_ns) > first_load)
    Ledger::spoil();
}

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::input, why);
}

std::string checked_name(const char* text, const char* what) {
  const std::string_view name = text ? text : "";
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
    refuse(std::string("its ") + what + " is not made of lower-case letters, digits and '_'");
  }
  return std::string(name);
}

Row read_row(const hawk_setting& given, const Plugin& plugin) {
  const std::string name = given.name ? given.name : "";
  const auto group = name.substr(0, name.find('.'));
  if (group == name || (group != plugin.name && group != plugin.target)) {
    refuse("its setting " + quote(name) + " does not start with its name or its target");
  }
  static_assert(static_cast<int>(SettingType::choice) == HAWK_TYPE_CHOICE &&
                static_cast<int>(Effect::link) == HAWK_EFFECT_LINK);
  // What a later ABI adds reads as text, and enters every key.
  return {name,
          given.type <= HAWK_TYPE_CHOICE ? SettingType(given.type) : SettingType::text,
          given.effect <= HAWK_EFFECT_LINK ? Effect(given.effect) : Effect::compile,
          given.default_value ? given.default_value : "",
          given.help ? given.help : "",
          to_strings(given.choices)};
}

// The rows that every plugin has.
std::vector<Row> implied_rows(const Plugin& plugin) {
  using enum SettingType;
  Strings emits;
  for (const auto& output : plugin.outputs) emits.push_back(output.emit);
  const char* fallback = plugin.api.fallback_arch;
  std::vector<Row> rows = {
      {plugin.target + ".arch", archs, Effect::none, fallback ? fallback : "",
       plugin.api.probe ? "The archs to build for. The visible devices go before the default."
                        : "The arch to build for."},
      {plugin.target + ".emit", choice, Effect::none, "",
       "What to make. By default the first; for several sources, shared where there is one.",
       emits},
      {plugin.target + ".plugin",
       choice,
       Effect::none,
       "",
       "The plugin to use. By default the first that is available.",
       {plugin.name}},
      {plugin.name + ".flags", flags, Effect::compile, "", "More flags for the compiler."},
  };
  if (plugin.api.link) {
    rows.push_back(
        {plugin.name + ".link_flags", flags, Effect::link, "", "More flags for linking."});
  }
  return rows;
}

const hawk_plugin* open_library(const std::string& file) {
  // Threads and thread-local data of a plugin may outlive any handle to it.
  const auto mode = boost::dll::load_mode::rtld_now | boost::dll::load_mode::type(RTLD_NODELETE);
  boost::dll::fs::error_code error;
  const boost::dll::shared_library library(file, error, mode);
  if (error) {
    const char* why = ::dlerror();
    refuse(why ? replace_all(why, file + ": ", "") : error.message());
  }
  if (!library.has("hawk_plugin_entry")) refuse("it does not export hawk_plugin_entry");
  const hawk_plugin* api = library.get<const hawk_plugin*()>("hawk_plugin_entry")();
  if (!api) refuse("its hawk_plugin_entry returns NULL");
  return api;
}

void add_rows(const Plugin& plugin, SettingsTable& table) {
  for (const Row& row : plugin.rows) {
    Row& merged = table.emplace(row.name, row).first->second;
    for (const auto& choice : row.choices) add_unique(merged.choices, choice);
    merged.plugins.push_back(plugin.name);
  }
}

}  // namespace

Plugin load_plugin(const std::string& file) {
  Plugin plugin;
  plugin.file = file;
  const hawk_plugin& api = plugin.api = read_struct(open_library(file));
  if (api.abi_major != HAWK_ABI_MAJOR) {
    refuse("it was built for ABI " + std::to_string(api.abi_major) + " and this hawk has ABI " +
           std::to_string(HAWK_ABI_MAJOR));
  }
  plugin.name = checked_name(api.name, "name");
  plugin.target = checked_name(api.target, "target");
  plugin.extensions = to_strings(api.extensions);
  plugin.prebuilt_extensions = to_strings(api.prebuilt_extensions);
  plugin.environment = to_strings(api.environment);
  plugin.accepts_opt_level = api.flags & HAWK_PLUGIN_ACCEPTS_OPT_LEVEL;
  plugin.names_its_inputs = api.flags & HAWK_PLUGIN_NAMES_ITS_INPUTS;
  for (const auto* const* each = api.outputs; each && *each; ++each) {
    const auto output = read_struct(*each);
    plugin.outputs.push_back({checked_name(output.emit, "emit"),
                              checked_name(output.extension, "extension"),
                              (output.flags & HAWK_OUTPUT_LINKED) != 0,
                              (output.flags & (HAWK_OUTPUT_LINKED | HAWK_OUTPUT_LINKABLE)) != 0});
    if (plugin.outputs.back().can_link && !api.link) refuse("it has a linked output but no link()");
  }
  if (!api.version || !api.find_toolchain || !api.compile || plugin.outputs.empty()) {
    refuse("it lacks one of version, outputs, find_toolchain() and compile()");
  }
  plugin.rows = implied_rows(plugin);
  for (const auto* const* each = api.settings; each && *each; ++each) {
    plugin.rows.push_back(read_row(read_struct(*each), plugin));
  }
  return plugin;
}

PluginSet load_plugins(const Strings& folders) {
  PluginSet set{.plugins = {}, .table = core_settings(), .warnings = {}, .ledger = {}};
  const Ledger::Scope scope(&set.ledger);
  note_code(own_file());
  for (const Module& module : modules()) {
    for (auto& row : module.rows()) set.table.emplace(row.name, row);
  }
  Strings all = folders;
  add_unique(all, home() + "/plugins");
  for (const auto& folder : all) {
    if (!status_of(folder)) {
      set.warnings.push_back(
          {"plugin-skipped", "the plugin folder " + quote(folder) + " is missing"});
    }
    for (const auto& name : list_folder(folder)) {
      if (!name.ends_with(".so")) continue;
      const auto file = absolute_path(name, folder);
      note_code(file);
      try {
        // Through a link, its helpers are still beside the file itself.
        auto plugin =
            load_plugin(contains(folders, folder) && status_of(file) ? real_path(file) : file);
        if (std::ranges::count(set.plugins, plugin.name, &Plugin::name) == 0) {
          set.plugins.push_back(std::move(plugin));
        }
      } catch (const Error& error) {
        set.warnings.push_back({"plugin-skipped", quote(file) + " is skipped: " + error.what()});
      }
    }
  }
  std::ranges::stable_sort(set.plugins, [](const Plugin& a, const Plugin& b) {
    return std::tie(a.target, b.api.priority) < std::tie(b.target, a.api.priority);
  });
  for (const auto& plugin : set.plugins) add_rows(plugin, set.table);
  return set;
}

Strings PluginSet::targets() const {
  Strings names;
  for (const auto& plugin : plugins) add_unique(names, plugin.target);
  return names;
}

std::vector<const Plugin*> PluginSet::of_target(std::string_view target) const {
  std::vector<const Plugin*> found;
  for (const auto& plugin : plugins) {
    if (plugin.target == target) found.push_back(&plugin);
  }
  if (found.empty()) {
    throw Error(ErrorKind::usage,
                "unknown target " + quote(target) + "; the targets are " + join(targets(), ", "));
  }
  return found;
}

const std::string& own_file() {
  static const auto* const file = new std::string(find_own_file());
  return *file;
}

const std::string& home() {
  static const auto* const dir = [] {
    const Ledger::Scope unrecorded(nullptr);
    // As seen from an installed program, the installed library, a wheel's module, and then from one
    // and two folders down in a build or in the home itself.
    const auto own = parent_of(own_file()), above = parent_of(own);
    const auto installed = std::filesystem::path(own) / HAWK_HOME_FROM_BINDIR;
    const Strings places = {installed.lexically_normal(), own + "/hawk", own + "/_home", above,
                            parent_of(above)};
    for (const auto& place : places) {
      if (status_of(place + watcher_in_home)) return new std::string(place);
    }
    return new std::string(places[holds(own_file().substr(own.size()), ".so") ? 1 : 0]);
  }();
  return *dir;
}

const std::string& watcher_path() {
  static const auto* const path = new std::string(home() + watcher_in_home);
  return *path;
}

}  // namespace hawk
