// How a module that is linked into the program adds settings, and checks finished results by them.
#pragma once

#include <functional>
#include <span>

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
};

/// What a module adds.
struct Module {
  std::vector<Row> (*rows)();
  /// Optional. Throws to fail `subject`, which is one of `all`.
  void (*check)(const Finished& subject, std::span<const Finished> all, Warnings& warnings);
};

/// A module adds itself here before main() begins.
inline std::vector<Module>& modules() {
  static auto* const all = new std::vector<Module>;
  return *all;
}

}  // namespace hawk
