#include "settings/ignored.hpp"

#include <algorithm>

namespace hawk {
namespace {

constexpr const char* ignore_warnings = "ignore_warnings";
constexpr std::string_view known_warnings =
    "arch-lowered arch-raised arch-unused bundle-skipped cache-relocated cache-repaired "
    "cache-too-small cache-unavailable no-ptx-fallback not-checked opt-level-ignored "
    "plugin-skipped project-untrusted remote-rejected remote-unavailable uncacheable unknown-table";

bool ignores(const ContextOptions& context, const Request& request, const Warning& warning) try {
  const SettingsTable table = {*core_settings().find(ignore_warnings)};
  const auto resolved = resolve(table, {context, request, *Environment::current()}, nullptr);
  return contains(resolved.at(ignore_warnings).items, warning.name);
} catch (const Error&) {
  return false;  // The build reports a bad value.
}

}  // namespace

void check_warning_names(const ResolvedSettings& settings, const PluginSet& plugins) {
  for (const auto& name : settings.at(ignore_warnings).items) {
    const auto known = split(known_warnings, " ");
    const auto is_its_own = [&](const Plugin& plugin) {
      return name.starts_with(replace_all(plugin.name, "_", "-") + "-");
    };
    if (contains(known, name) || std::ranges::any_of(plugins.plugins, is_its_own)) continue;
    throw Error(ErrorKind::setting, settings.describe(ignore_warnings) + ": there is no warning " +
                                        quote(name) + "; did you mean " +
                                        quote(nearest(name, known)) + "?");
  }
}

void drop_ignored(std::vector<Warning>& warnings, const ContextOptions& context,
                  std::span<const Request> requests) {
  std::erase_if(warnings, [&](const Warning& warning) {
    const auto ignores_it = [&](const Request& each) { return ignores(context, each, warning); };
    return requests.empty() ? ignores_it({}) : std::ranges::all_of(requests, ignores_it);
  });
}

}  // namespace hawk
