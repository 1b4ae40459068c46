// nvcc's own command line.
#pragma once

#include "plugins/launch/nvidia_command.hpp"

namespace hawk::plugin::nvcc {

/// The command with the flags that nvcc takes from its variables.
CommandLine parse_with_variables(const Launch& launch, Strings argv);

Reading read_command(const Launch& launch);
/// Whether nvcc is known to do nothing for these options that its dry run does not show.
bool is_shown_by_dry_run(const CommandLine& command);

}  // namespace hawk::plugin::nvcc
