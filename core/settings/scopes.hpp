// The threads' scoped defaults.
#pragma once

#include "hawk/settings.hpp"

namespace hawk::inline core::inline settings {

/// Outermost first.
using Scopes = std::vector<std::shared_ptr<const Settings>>;

Scopes& thread_scopes();

}  // namespace hawk::inline core::inline settings
