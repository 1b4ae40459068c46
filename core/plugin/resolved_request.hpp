#pragma once

#include "core/plugin/plugin.hpp"
#include "core/settings/resolve.hpp"

namespace hawk::inline core::inline plugin {

/// A request's plugins and settings. Once the modules have rewritten it, it does not change.
struct ResolvedRequest {
  const PluginSet& plugins;
  ResolvedSettings settings;
  std::string project_dir;
  bool uses_environment = true;
  /// The headers from memory, which are the request's and those that modules supply.
  std::map<std::string_view, std::string_view> headers{};
  std::map<std::string_view, std::string> header_digests{};  ///< Keys use these, if they are set.
  /// The versions of the immutable include folders, by path.
  std::map<std::string, std::string> versions{};
  /// If a module has adapted it to a plugin: the request before that, the files that flags were
  /// read from, and the folders that flags name through links, by the links' names.
  const ResolvedRequest* as_given = nullptr;
  Strings flag_files{};
  std::map<std::string, std::string> flag_dirs{};
  std::shared_ptr<const Strings> header_names{};  ///< It owns those that the module made up.

  unsigned jobs() const;
  /// Where private folders are made. Empty for the system's place.
  std::string temp_dir(const SystemView& system) const;
  /// The variables that a plugin's tools see and that enter its keys, with their values.
  std::map<std::string, std::string> keyed_variables(const Plugin& plugin,
                                                     const SystemView& system) const;
};

}  // namespace hawk::inline core::inline plugin
