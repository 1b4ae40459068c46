// The setting `ignore_warnings`.
#pragma once

#include <span>

#include "plugin/loader.hpp"
#include "settings/resolve.hpp"

namespace hawk {

/// Throws a setting error for a name that is neither hawk's nor starts with a plugin's.
void check_warning_names(const ResolvedSettings& settings, const PluginSet& plugins);

/// Removes the warnings that every request ignores, or without requests those that the context
/// does.
void drop_ignored(std::vector<Warning>& warnings, const ContextOptions& context,
                  std::span<const Request> requests = {});

}  // namespace hawk
