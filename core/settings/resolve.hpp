#pragma once

#include <chrono>
#include <vector>

#include "core/settings/scopes.hpp"
#include "core/settings/table.hpp"
#include "hawk/context.hpp"
#include "util/system_view.hpp"

namespace hawk::inline core::inline settings {

/// A setting's canonical value, and where it came from.
struct Resolved {
  const SettingSpec* spec = nullptr;
  Strings items{};
  Origin from = Origin::built_in;
  std::string where{};
};

/// A value for every setting of a table.
struct ResolvedSettings {
  std::map<std::string_view, Resolved> all;

  const Resolved& at(std::string_view name) const { return all.at(name); }
  /// The only item, or an empty text if there is none.
  const std::string& text(std::string_view name) const;
  bool is_on(std::string_view name) const { return text(name) == "true"; }
  /// These give 0 for a setting that has no value.
  std::uint64_t integer(std::string_view name) const;
  std::uint64_t bytes(std::string_view name) const;
  std::chrono::steady_clock::duration duration(std::string_view name) const;
  /// The name and where it was set, to begin a message with.
  std::string describe(std::string_view name) const;
};

/// Everything that can give one request a setting.
struct Layers {
  const ContextOptions& context;
  const Request& request;
  const SystemView& system;
};

/// The project file's folder, else the working directory.
std::string project_folder(const ContextOptions& context, const std::string& cwd);

/// Resolves every setting. With `warnings`, the table is taken to be complete, and a name that it
/// lacks is an error or a warning; without, such names are passed over.
ResolvedSettings resolve(const SettingsTable& table, const Layers& layers,
                         std::vector<Warning>* warnings);

}  // namespace hawk::inline core::inline settings
