#pragma once

#include "build/session.hpp"
#include "modules/remote/status.hpp"

namespace hawk::remote {

/// Empty if no remote is in use.
std::optional<Options> options_of(const Setup& setup);
StatusFile status_file_of(const Setup& setup, const Options& options);

/// Null if no remote is in use, or if its key cannot be read, which raises a warning.
std::unique_ptr<Tier> open_tier(const Setup& setup);

}  // namespace hawk::remote
