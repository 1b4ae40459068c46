#pragma once

#include "hawk/ext.hpp"
#include "modules/remote/status.hpp"

namespace hawk::remote {

/// Returns nullopt if no remote is in use.
std::optional<Options> options_of(const ResolvedSettings& settings);

/// Returns null if no remote is in use. If the key cannot be read, it warns and returns null.
std::unique_ptr<Tier> open_tier(const ResolvedSettings& settings, LocalCache& local,
                                Diagnostics& diagnostics);

}  // namespace hawk::remote
