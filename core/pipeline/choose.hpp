// Which targets, plugin, toolchain and archs a request gets.
#pragma once

#include "core/pipeline/session.hpp"

namespace hawk::inline core::inline pipeline {

/// Whether its extension is one that plugins link, and none compiles.
bool is_prebuilt(const PluginSet& plugins, const std::filesystem::path& source);

/// The request's own targets, else the one that its sources' extensions mean.
Strings choose_targets(const PluginSet& plugins, const Request& request);

/// Throws a toolchain error, with the reason, if the plugin is unavailable.
const Toolchain& find_toolchain(const RequestContext& context, const Plugin& plugin);

/// A plugin that is ready to make an output.
struct Choice {
  const Plugin& plugin;
  const Toolchain& toolchain;
  const Output& output;
};

/// The plugin that the settings name, else the best available one that can make the output.
Choice choose_plugin(const RequestContext& context, const std::string& target, bool needs_link);

/// The output with this name, or with none the default. Null if the plugin cannot make it.
const Output* find_output(const Plugin& plugin, const std::string& emit, bool needs_link);

/// The plugin that reads and probes a target's archs. Its toolchain need not be installed.
const Plugin& preferred_plugin(const ResolvedRequest& request, std::string_view target);

/// The archs of the visible devices.
Strings probe_devices(const RequestContext& context, const Plugin& plugin);

/// `<target>.arch` in canonical form: as set, else as probed, else the default, which may be none.
Resolved choose_archs(const RequestContext& context, const Plugin& plugin);

}  // namespace hawk::inline core::inline pipeline
