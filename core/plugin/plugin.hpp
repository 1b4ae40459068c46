// What hawk knows of a plugin, and of the toolchain that it found.
#pragma once

#include <string>
#include <vector>

#include "core/settings/table.hpp"
#include "hawk/plugin.h"
#include "util/evidence.hpp"
#include "util/sha256.hpp"

namespace hawk::inline core::inline plugin {

/// Something that a plugin can emit.
struct Output {
  std::string emit;
  std::string extension;
  bool is_linked = false;  ///< It is linked even if it has only one source.
  bool can_link = false;
};

/// A loaded plugin. It is never unloaded.
struct Plugin {
  std::string file;
  hawk_plugin api{};         ///< Fields that the plugin is too old to have are null.
  hawk_launcher launcher{};  ///< All of it is null if the plugin has none.
  std::string name, target;
  Strings extensions, prebuilt_extensions, environment;
  Strings portable_flags;  ///< As hawk_plugin_portable_flags gives them.
  std::vector<Output> outputs;
  std::vector<SettingSpec> specs;
  bool accepts_opt_level = false, names_its_inputs = false;

  /// The folder of its helper files: its own path without the extension.
  std::string helpers() const { return file.substr(0, file.rfind('.')); }
};

/// The plugins in some folders, and the settings table that they complete.
struct PluginSet {
  std::vector<Plugin> plugins;  ///< By target, then the highest priority first.
  SettingsTable table;
  std::vector<Warning> warnings;
  Evidence evidence;  ///< Of the plugins' files, and of hawk's own.

  Strings targets() const;
  /// The plugins of a target. Throws a usage error if there are none.
  std::vector<const Plugin*> of_target(std::string_view target) const;
};

/// What a plugin's find_toolchain() found.
struct Toolchain {
  std::string version;
  Strings archs, files, roots, notes;
  std::vector<std::pair<std::string, Digest>> tools;  ///< Each file's name and content.
  bool is_last_resort = false;
  std::map<std::string, Digest> programs{};  ///< The same files, by their paths.
};

/// A unit that a plugin's plan() asked for.
struct PlannedUnit {
  std::size_t source;
  std::string kind;
  Strings archs;
};

/// Named bytes that a plugin gave.
struct Blob {
  std::string name;
  std::string bytes;
};

/// Which settings an operation may see.
enum class Phase { other, compile, link };

/// Whether an operation of this plugin and phase sees a setting. For a compile or link, these are
/// exactly the settings in its key, so no plugin can depend on one that the key lacks.
bool is_visible(const SettingSpec& spec, const Plugin& plugin, Phase phase);

}  // namespace hawk::inline core::inline plugin
