// How a module that is linked into the program adds settings, and acts on them.
#pragma once

#include <functional>

#include "build/job.hpp"

namespace hawk {

/// A request whose settings and headers can still change.
struct Draft {
  Setup& setup;
  const Request& request;
  const std::vector<SourceFile>& sources;
  bool is_build;  ///< Else it is only looked up.
  Ledger* ledger;
};

/// An artifact's build for one target.
struct Finished {
  const std::string& artifact;
  const std::string& target;
  const Entry& entry;
  const Setup& setup;
  std::function<Strings()> devices;  ///< The archs of the target's visible devices.
  /// Whether the call has built an artifact of this name for a target.
  std::function<bool(const std::string& target)> is_built_for;
};

/// What a module adds.
struct Module {
  std::vector<Row> (*rows)();
  /// Optional. Throws to fail the build.
  void (*check)(const Finished& built) = nullptr;
  /// Optional. What it does must follow from the draft alone, or spoil the ledger.
  void (*amend)(const Draft& draft) = nullptr;
  /// Optional. An entry that spares the amended draft its build for a target, and its toolchain.
  std::optional<Entry> (*answer)(const Draft& draft, const std::string& target) = nullptr;
  /// Optional. Adds to an entry that was built or found in the cache.
  void (*annotate)(const Job& job, Entry& entry) = nullptr;
  /// Optional. The second tier that the `cache.` settings name, or null. It must not connect yet.
  std::unique_ptr<Tier> (*open_tier)(const Setup& setup) = nullptr;
};

/// A module adds itself here before main() begins.
inline std::vector<Module>& modules() {
  static auto* const all = new std::vector<Module>;
  return *all;
}

}  // namespace hawk
