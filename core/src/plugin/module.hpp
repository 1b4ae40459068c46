// How a module that is linked into the program adds settings, and checks finished results by them.
#pragma once

#include <functional>

#include "hawk/result.hpp"
#include "settings/resolve.hpp"

namespace hawk {

/// An artifact's build for one target.
struct Finished {
  const std::string& artifact;
  const std::string& target;
  const Entry& entry;
  const ResolvedSettings& settings;
  std::function<Strings()> devices;  ///< The archs of the target's visible devices.
  /// Whether the call has built an artifact of this name for a target.
  std::function<bool(const std::string& target)> is_built_for;
};

/// What a module adds.
struct Module {
  std::vector<Row> (*rows)();
  /// Optional. Throws to fail the build.
  void (*check)(const Finished& built, Warnings& warnings);
};

/// A module adds itself here before main() begins.
inline std::vector<Module>& modules() {
  static auto* const all = new std::vector<Module>;
  return *all;
}

}  // namespace hawk
