#pragma once

#include "core/action/action_cache.hpp"

namespace hawk::inline core::inline action {

/// An action that waits to be computed.
struct QueuedAction {
  Action* action;
  ActionCache* cache;
  const void* group;  ///< Once one action of a group has failed, the others are not begun.
  std::optional<Error>* error;  ///< Where its failure is left.
};

/// Gives each action a result or an error, on up to `threads` threads.
void compute_in_parallel(const std::vector<QueuedAction>& actions, std::size_t threads,
                         const Diagnostics& diagnostics);

}  // namespace hawk::inline core::inline action
