// A key holds the toolchain, so a remote's entry for another toolchain is never even seen. Each
// compile therefore leaves a note there, under a name that is the same for all toolchains.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::explain {

/// Leaves the note of a compile with these facts in the tiers.
void share_toolchain(ActionCache& actions, const std::vector<Fact>& facts);

/// A miss that this machine's own history does not explain.
struct Unexplained {
  const std::vector<Fact>& facts;
  std::vector<Change>& changes;
};
/// Replaces the changes of those that were compiled with another toolchain or environment.
void compare_with_other_machines(ActionCache& actions, const std::vector<Unexplained>& misses);

}  // namespace hawk::explain
