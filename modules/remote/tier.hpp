#pragma once

#include "hawk/ext.hpp"
#include "modules/remote/status.hpp"

namespace hawk::remote {

/// Returns null if no remote is in use. If a secret cannot be read, it warns and returns null.
std::unique_ptr<Tier> open_tier(const ResolvedSettings& settings, LocalCache& local,
                                Diagnostics& diagnostics);

}  // namespace hawk::remote
