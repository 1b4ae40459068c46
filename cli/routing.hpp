#pragma once

#include "cli/options.hpp"
#include "hawk/context.hpp"

namespace hawk::cli {

/// Settles the requests' targets, and turns --arch, --plugin, --emit and --flag into the settings
/// of the targets that they are meant for.
Settings route_options(const Options& options, const Context& context,
                       std::vector<Request>& requests, std::vector<Warning>& warnings);

}  // namespace hawk::cli
