#pragma once

#include "core/action/record.hpp"
#include "core/pipeline/plan.hpp"

namespace hawk::inline core::inline pipeline {

/// What one compile or link is to do, and its key. A StepAction carries it out.
struct Step {
  const Plan& plan;
  const PlannedUnit* unit;  ///< Null for the link.
  std::string label{};      ///< The source, or for the link the artifact.
  Roots roots{};
  /// The settings that this step sees otherwise than the request has them.
  std::map<std::string, Strings, std::less<>> overrides{};
  std::vector<const Blob*> objects{};  ///< What the link takes.
  Strings object_sources{};            ///< Where each of those came from.

  Digest key{};
  std::vector<Fact> facts{};  ///< The key in words.
  /// Tells apart builds with one key whose folders differ, such as one source with many -I.
  Digest layout{};
  /// The key without the source, the name expressions and the values of defines.
  Digest pch_key{};

  const SourceFile* source() const { return unit ? &plan.sources[unit->source] : nullptr; }
  Phase phase() const { return unit ? Phase::compile : Phase::link; }
  const Strings& archs() const { return unit ? unit->archs : plan.images; }
  /// Tells the inputs that are the user's from the toolchain's, by their paths.
  SystemView::PathFilter is_users() const;
  /// For people, such as "saxpy.cpp (x86-64)".
  std::string title() const;
};

/// A unit's result, as a link takes it.
struct LinkInput {
  const std::string& label;
  const std::vector<Blob>& blobs;
};

Step compile_step(const Plan& plan, const PlannedUnit& unit);
Step link_step(const Plan& plan, const std::vector<LinkInput>& units);

/// Where the compiler finds a root, or with "memory" the files from memory.
std::string staged(std::string_view root_name);

}  // namespace hawk::inline core::inline pipeline
