#pragma once

#include <vector>

#include "hawk/context.hpp"
#include "settings/scopes.hpp"
#include "settings/table.hpp"
#include "support/environment.hpp"
#include "support/warnings.hpp"

namespace hawk {

/// A setting's canonical value, and where it came from.
struct Resolved {
  const Row* row = nullptr;
  Strings items{};
  Origin from = Origin::built_in;
  std::string where{};
};

/// A value for every row of a table.
struct ResolvedSettings {
  std::map<std::string_view, Resolved> all;

  const Resolved& at(std::string_view name) const { return all.at(name); }
  /// The one item, or nothing.
  const std::string& text(std::string_view name) const;
  /// The name and where it was set, to begin a message with.
  std::string describe(std::string_view name) const;
};

/// Everything that can give one request a setting.
struct Layers {
  const ContextOptions& context;
  const Request& request;
  const Environment& environment;
};

/// The project file's folder, else the working directory.
std::string project_folder(const ContextOptions& context, const Environment& environment);

/// Resolves every row. With `warnings`, the table is taken to be complete, and a name that it
/// lacks is an error or a warning; without, such names are passed over.
ResolvedSettings resolve(const SettingsTable& table, const Layers& layers, Warnings* warnings);

}  // namespace hawk
