#include "core/settings/ignored.hpp"

#include <algorithm>

#include "core/settings/resolve.hpp"

namespace hawk::inline core::inline settings {
namespace {

constexpr const char* ignore_warnings = "ignore_warnings";

bool ignores(const ContextOptions& context, const Request& request, const Warning& warning) try {
  const SettingsTable table = {*core_settings().find(ignore_warnings)};
  // Unrecorded, since the warnings of a fast hit are filtered here too.
  const SystemView system(*Environment::current());
  const auto resolved = resolve(table, {context, request, system}, nullptr);
  return contains(resolved.at(ignore_warnings).items, warning.name);
} catch (const Error&) {
  return false;  // The build reports a bad value.
}

}  // namespace

void drop_ignored(std::vector<Warning>& warnings, const ContextOptions& context,
                  std::span<const Request> requests) {
  std::erase_if(warnings, [&](const Warning& warning) {
    const auto ignores_it = [&](const Request& each) { return ignores(context, each, warning); };
    return requests.empty() ? ignores_it({}) : std::ranges::all_of(requests, ignores_it);
  });
}

}  // namespace hawk::inline core::inline settings
