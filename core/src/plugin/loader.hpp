#pragma once

#include <string>
#include <vector>

#include "hawk/error.hpp"
#include "hawk/plugin.h"
#include "settings/table.hpp"
#include "support/ledger.hpp"

namespace hawk {

/// Something that a plugin can emit.
struct Output {
  std::string emit;
  std::string extension;
  bool is_linked = false;  ///< Always.
  bool can_link = false;
};

/// A loaded plugin. It is never unloaded.
struct Plugin {
  std::string file;
  hawk_plugin api{};  ///< Fields that the plugin is too old to have are null.
  std::string name, target;
  Strings extensions, prebuilt_extensions, environment;
  std::vector<Output> outputs;
  std::vector<Row> rows;
  bool accepts_opt_level = false, names_its_inputs = false;

  /// The folder of its helper files: its own path without the extension.
  std::string helpers() const { return file.substr(0, file.rfind('.')); }
};

/// The plugins in some folders, and the settings table that they complete.
struct PluginSet {
  std::vector<Plugin> plugins;  ///< By target, then the highest priority first.
  SettingsTable table;
  std::vector<Warning> warnings;
  Ledger ledger;  ///< Of the files, and hawk's own.

  Strings targets() const;
  /// The plugins of a target. Throws a usage error if there are none.
  std::vector<const Plugin*> of_target(std::string_view target) const;
};

/// Throws an input error if the file is no plugin of this ABI.
Plugin load_plugin(const std::string& file);
/// Loads these folders, then hawk's own. Of two plugins with one name, the first stays.
PluginSet load_plugins(const Strings& folders);

/// The program or library that this code is linked into.
const std::string& own_file();
/// The folder of hawk's plugins and helpers, which is found even after the tree has moved.
const std::string& home();
/// The library that is preloaded into tools.
const std::string& watcher_path();

/// Copies a struct from a plugin, with zeros for whatever its version lacks.
template <class Struct>
Struct read_struct(const Struct* given) {
  Struct copy{};
  std::char_traits<char>::copy(reinterpret_cast<char*>(&copy), reinterpret_cast<const char*>(given),
                               given->size < sizeof copy ? given->size : sizeof copy);
  return copy;
}

}  // namespace hawk
