// The setting `ignore_warnings`.
#pragma once

#include <span>

#include "hawk/context.hpp"

namespace hawk::inline core::inline settings {

/// Removes the warnings that every request ignores, or without requests those that the context
/// does.
void drop_ignored(std::vector<Warning>& warnings, const ContextOptions& context,
                  std::span<const Request> requests = {});

}  // namespace hawk::inline core::inline settings
