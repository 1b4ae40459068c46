#pragma once

#include "build/plan.hpp"

namespace hawk {

/// The misses of one call that are of one family and source.
struct Kin {
  std::size_t count = 0;
  std::size_t jobs = 1;  ///< How many steps the call builds at once.
  Strings defines;       ///< Those that all of them have.
};

/// One compile or link: one cache entry.
struct Step {
  const Plan& plan;
  const PlannedUnit* unit;  ///< Null for the link.
  std::string label{};      ///< The source; for the link, the artifact.
  Roots roots{};
  /// Settings that this step sees otherwise than the request has them.
  std::map<std::string, Strings, std::less<>> overrides{};
  std::vector<const Blob*> objects{};  ///< What the link takes.
  Strings object_sources{};            ///< Where each of those came from.

  Digest key{};
  std::vector<Fact> facts{};  ///< The key in words.
  /// Tells apart builds with one key whose folders differ, such as one source with many -I.
  Digest place{};
  /// The key without the source, the name expressions and the values of defines.
  Digest family{};
  const Kin* kin = nullptr;  ///< Set while it is being built.
  std::optional<std::chrono::steady_clock::time_point> waiting_since{};
  Ledger* ledger = nullptr;

  std::optional<Record> record{};  ///< The result, once there is one.
  std::optional<Record> unfit{};   ///< The inputs of another machine's result, which differ here.
  bool is_miss = false;
  bool is_fetched = false;   ///< Its result came from the second tier.
  bool is_doubtful = false;  ///< Its inputs may not explain its result.
  std::vector<Change> changed{};
  std::optional<Error> error{};

  const SourceFile* source() const { return unit ? &plan.sources[unit->source] : nullptr; }
  Phase phase() const { return unit ? Phase::compile : Phase::link; }
  const Strings& archs() const { return unit ? unit->archs : plan.images; }
  /// Tells the inputs that are the user's from the toolchain's, by their paths.
  std::function<bool(const std::string&)> is_users() const;
  /// For people, such as "saxpy.cpp (x86-64)".
  std::string title() const;
};

Step compile_step(const Plan& plan, const PlannedUnit& unit);
/// Units that have no result yet are left out of its key.
Step link_step(const Plan& plan, const std::vector<Step>& units);

/// Where the compiler finds a root, or with "memory" the files from memory.
std::string staged(std::string_view root_name);

}  // namespace hawk
