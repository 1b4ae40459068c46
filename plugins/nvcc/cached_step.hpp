#pragma once

#include <map>

#include "plugins/nvcc/dry_run.hpp"

namespace hawk::plugin::nvcc {

/// A run of cudafe++, cicc or ptxas. nvcc's names for their files depend on the other archs of the
/// command, so the tool runs with names that depend only on its `role`. With an empty role, it
/// runs with nvcc's.
class CachedStep {
 public:
  CachedStep(const Launch& launch, const Recipe& recipe, const DryStep& step,
             const std::string& role);

  /// The command, with the role's names.
  const std::string& text() const { return text_; }
  /// The path by which the tool knows one of nvcc's files.
  std::string path_of(const std::string& name) const { return launch_.file(names_.at(name)); }

  /// For cicc when there is no host code. PTX that does not hold the module id then serves for any
  /// path that the id is made from.
  void ignore_unused_module_id() { may_ignore_id_ = true; }

  /// Call it once all that the step reads has been made. Returns null if the cache lacks it.
  const hawk_step* find();
  /// Each of these ends the step, and leaves its files under nvcc's names.
  const hawk_step& restore(const hawk_step* found) const;
  const hawk_step& run(const IsUnwanted& is_unwanted) const;
  const hawk_step& adopt(const hawk_step* equal_run) const;

 private:
  bool is_free_of_id() const;
  void give_back_names() const;

  const Launch& launch_;
  const Recipe& recipe_;
  const DryStep& step_;
  std::map<std::string, std::string> names_;  // From nvcc's to the role's.
  std::string text_;
  Strings key_, key_without_id_;
  bool may_ignore_id_ = false;
};

}  // namespace hawk::plugin::nvcc
