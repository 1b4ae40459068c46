#pragma once

#include "core/plugin/plugin.hpp"
#include "util/system_view.hpp"

namespace hawk::inline core::inline plugin {

/// Loads the plugins of these folders and then hawk's own, and adds their settings to `table`. Of
/// two plugins with one name, the first stays.
PluginSet load_plugins(const Strings& folders, SettingsTable table, const SystemView& system);

/// Copies a struct from a plugin, with zeros for whatever its version lacks.
template <class Struct>
Struct read_struct(const Struct* given) {
  Struct copy{};
  std::char_traits<char>::copy(reinterpret_cast<char*>(&copy), reinterpret_cast<const char*>(given),
                               given->size < sizeof copy ? given->size : sizeof copy);
  return copy;
}

}  // namespace hawk::inline core::inline plugin
