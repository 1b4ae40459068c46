#pragma once

#include "plugins/launch/command_line.hpp"

namespace hawk::plugin::nvcc {

/// The depfile that nvcc makes of these preprocessed files, which is no step of its dry run. Throws
/// for a command or a name whose depfile is not known to be the same as nvcc's.
std::string depfile_text(const CommandLine& command, const std::string& stem, const Strings& files);

}  // namespace hawk::plugin::nvcc
