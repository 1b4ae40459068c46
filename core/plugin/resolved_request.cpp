#include "core/plugin/resolved_request.hpp"

#include <algorithm>

#include "util/machine.hpp"

namespace hawk::inline core::inline plugin {

unsigned ResolvedRequest::jobs() const {
  const auto asked = std::min<std::uint64_t>(settings.integer("jobs"), 4096);
  return asked ? static_cast<unsigned>(asked) : usable_cores();
}

std::string ResolvedRequest::temp_dir(const SystemView& system) const {
  const auto& chosen = settings.text("temp_dir");
  return chosen.empty() ? system.variable("TMPDIR") : chosen;
}

std::map<std::string, std::string> ResolvedRequest::keyed_variables(
    const Plugin& plugin, const SystemView& system) const {
  Strings names = settings.at("pass_env").items;
  if (uses_environment)
    names.insert(names.end(), plugin.environment.begin(), plugin.environment.end());
  std::map<std::string, std::string> variables;
  for (const auto& name : names) {
    const auto value = system.variable_for_tool(name);
    if (!value.empty()) variables[name] = value;
  }
  return variables;
}

}  // namespace hawk::inline core::inline plugin
