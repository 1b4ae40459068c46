// Writing a file in the place of the tool that made it earlier, or on another machine.
#pragma once

#include "util/files.hpp"

namespace hawk::inline exec {

/// Tools differ in what they do with a link or a device in an output's place.
bool is_regular_or_absent(const std::string& path, struct stat& status);
/// A process that is killed here leaves no half-written output. Throws an input error.
void write_output(const std::string& path, std::string_view bytes, bool is_executable);

}  // namespace hawk::inline exec
