// nvcc's own command line.
#pragma once

#include "plugins/launch/command_line.hpp"

namespace hawk::plugin::nvcc {

/// Each flag that nvcc knows gets its short name. The words of an options file take its place.
CommandLine parse_command(const Strings& argv);
/// The same, with the flags that nvcc takes from its variables.
CommandLine parse_with_variables(Strings argv);

Reading read_command(const Launch& launch);
/// Whether nvcc is known to do nothing for these options that its dry run does not show.
bool is_shown_by_dry_run(const CommandLine& command);

}  // namespace hawk::plugin::nvcc
