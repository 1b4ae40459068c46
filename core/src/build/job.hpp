#pragma once

#include "build/step.hpp"

namespace hawk {

/// One request's build for one target.
struct Job {
  Job(Plan its_plan, Ledger* its_ledger);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// The link, once every unit has its result. Null if there is nothing to link, or not yet.
  Step* add_link();
  /// The units, then the link.
  std::vector<const Step*> steps() const;
  void add_dependencies_to(Dependencies& dependencies) const;
  /// The result, without the binary. Throws a step's error.
  Entry describe() const;
  /// Packs the binary, or takes it from the step that made it.
  void move_binary_to(Entry& entry);

  Plan plan;
  Ledger* ledger;
  std::vector<Step> units;
  std::optional<Step> link;
};

}  // namespace hawk
