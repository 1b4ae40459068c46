// Turns the command line into the library's options and requests.
#pragma once

#include "cli/options.hpp"
#include "hawk/context.hpp"

namespace hawk::cli {

/// The project file and the settings that hold for the whole command.
ContextOptions context_options(const Options& options, std::vector<Warning>& warnings);

/// One request for each artifact that the inputs name.
std::vector<Request> make_requests(const Options& options, const std::optional<Project>& project);

/// Gives the requests the command line's targets and settings. A request without sources stands
/// for every target.
void apply_options(const Options& options, const Context& context, std::vector<Request>& requests,
                   std::vector<Warning>& warnings);

}  // namespace hawk::cli
