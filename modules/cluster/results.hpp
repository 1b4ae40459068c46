// A worker's result counts only if this machine has the inputs that it was made from.
#pragma once

#include "modules/cluster/manifest.hpp"

namespace hawk::cluster {

/// How a worker's inputs differ from this machine's files.
struct Mismatch {
  std::string description;  ///< Of the first difference. It is empty if there is none.
  /// Sending these may remove all differences. There are none if it cannot.
  std::set<std::string> remedies{};
};

/// If the inputs hold, this makes the reply's accesses those that a run here would have had.
Mismatch check_inputs(Reply& reply, const Task& task, const Manifest& manifest, FileIndex& index);
/// Writes the files that the command made. Throws Fault.
void write_outputs(const Reply& reply, const Manifest& manifest);

}  // namespace hawk::cluster
