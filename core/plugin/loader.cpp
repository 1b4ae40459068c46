#include "core/plugin/loader.hpp"

#include <algorithm>
#include <boost/dll/shared_library.hpp>

#include "exec/installation.hpp"
#include "util/format.hpp"

namespace hawk::inline core::inline plugin {
namespace {

// Code stays loaded, so a file that has changed since the first load may not be what runs.
void note_code(const std::string& file, const SystemView& system) {
  static const auto first_load = std::chrono::system_clock::now().time_since_epoch();
  const auto status = system.status(file);
  if (!status || std::chrono::nanoseconds(status->stamp.changed_ns) > first_load) {
    system.mark_uncacheable();
  }
}

[[noreturn]] void refuse(const std::string& why) {
  throw Error(ErrorKind::input, why);
}

std::string checked_name(const char* text, const char* what) {
  const std::string_view name = text ? text : "";
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
    refuse(format_text("its {} is not made of lower-case letters, digits and '_'", what));
  }
  return std::string(name);
}

SettingSpec read_spec(const hawk_setting& given, const Plugin& plugin) {
  const std::string name = given.name ? given.name : "";
  const auto group = name.substr(0, name.find('.'));
  if (group == name || (group != plugin.name && group != plugin.target)) {
    refuse(format_text("its setting {} does not start with its name or its target", quote(name)));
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

// The settings that every plugin has.
std::vector<SettingSpec> implied_specs(const Plugin& plugin) {
  using enum SettingType;
  Strings emits;
  for (const auto& output : plugin.outputs) emits.push_back(output.emit);
  const char* fallback = plugin.api.fallback_arch;
  std::vector<SettingSpec> specs = {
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
    specs.push_back(
        {plugin.name + ".link_flags", flags, Effect::link, "", "More flags for linking."});
  }
  return specs;
}

void read_exports(Plugin& plugin) {
  const auto& file = plugin.file;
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
  plugin.api = read_struct(api);
  if (library.has("hawk_plugin_launcher")) {
    const auto* launcher = library.get<const hawk_launcher*()>("hawk_plugin_launcher")();
    if (launcher) plugin.launcher = read_struct(launcher);
  }
  if (!library.has("hawk_plugin_portable_flags")) return;
  plugin.portable_flags = to_strings(library.get<hawk_strings()>("hawk_plugin_portable_flags")());
}

void add_specs(const Plugin& plugin, SettingsTable& table) {
  for (const SettingSpec& spec : plugin.specs) {
    SettingSpec& merged = table.emplace(spec.name, spec).first->second;
    for (const auto& choice : spec.choices) add_unique(merged.choices, choice);
    merged.plugins.push_back(plugin.name);
  }
}

// Throws an input error if the file is no plugin of this ABI.
Plugin load_plugin(const std::string& file) {
  Plugin plugin;
  plugin.file = file;
  read_exports(plugin);
  const hawk_plugin& api = plugin.api;
  if (api.abi_major != HAWK_ABI_MAJOR) {
    refuse(format_text("it was built for ABI {} and this hawk has ABI {}", api.abi_major,
                       HAWK_ABI_MAJOR));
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
  plugin.specs = implied_specs(plugin);
  for (const auto* const* each = api.settings; each && *each; ++each) {
    plugin.specs.push_back(read_spec(read_struct(*each), plugin));
  }
  return plugin;
}

}  // namespace

PluginSet load_plugins(const Strings& folders, SettingsTable table, const SystemView& given) {
  PluginSet set{.plugins = {}, .table = std::move(table), .warnings = {}, .evidence = {}};
  const SystemView system = given.recording_to(&set.evidence);
  note_code(own_file(), system);
  Strings all = folders;
  add_unique(all, home() + "/plugins");
  for (const auto& folder : all) {
    if (!system.status(folder)) {
      set.warnings.push_back(
          {"plugin-skipped", format_text("the plugin folder {} is missing", quote(folder))});
    }
    for (const auto& name : system.list(folder)) {
      if (!name.ends_with(".so")) continue;
      const auto file = absolute_path(name, folder);
      note_code(file, system);
      try {
        // Through a link, its helpers are still beside the file itself.
        auto plugin = load_plugin(
            contains(folders, folder) && system.status(file) ? system.real_path(file) : file);
        if (std::ranges::count(set.plugins, plugin.name, &Plugin::name) == 0) {
          set.plugins.push_back(std::move(plugin));
        }
      } catch (const Error& error) {
        set.warnings.push_back(
            {"plugin-skipped", format_text("{} is skipped: {}", quote(file), error.what())});
      }
    }
  }
  std::ranges::stable_sort(set.plugins, [](const Plugin& a, const Plugin& b) {
    return std::tie(a.target, b.api.priority) < std::tie(b.target, a.api.priority);
  });
  for (const auto& plugin : set.plugins) add_specs(plugin, set.table);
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
    throw Error(ErrorKind::usage, format_text("unknown target {}; the targets are {}",
                                              quote(target), join(targets(), ", ")));
  }
  return found;
}

}  // namespace hawk::inline core::inline plugin
