// What the command and the Python package need of the core, beyond its public API.
#pragma once

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk::frontend {

/// A thread's scoped default settings, the outermost first.
using Scopes = std::vector<std::shared_ptr<const Settings>>;
Scopes& thread_scopes();
/// Runs `work` with `scopes` in place of the thread's own scopes.
void with_scopes(Scopes scopes, const std::function<void()>& work);

/// Removes the warnings that the context's settings ignore.
void drop_ignored(std::vector<Warning>& warnings, const ContextOptions& options);
/// The folder of hawk's plugins and helpers.
const std::string& home();
/// The type of each setting that needs no plugin, by its name.
std::map<std::string, std::string> setting_types();

}  // namespace hawk::frontend
