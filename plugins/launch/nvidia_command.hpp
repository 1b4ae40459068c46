// The command line of nvcc, whose grammar NVRTC's options have too.
#pragma once

#include "plugins/launch/command_line.hpp"

namespace hawk::plugin {

/// Each flag that nvcc knows gets its short name. The words of an options file take its place.
CommandLine parse_nvidia_command(const Strings& argv, const WordReader& read);

/// Whether the short name is of a flag that nvcc reads itself, and does not hand on.
bool is_nvccs_own(const std::string& name);
/// Whether it is of one that does nothing beyond what a dry run shows.
bool is_plain_nvcc_flag(const std::string& name);

}  // namespace hawk::plugin
