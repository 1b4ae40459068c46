#pragma once

#include <string>

#include "hawk/result.hpp"

namespace hawk::cli {

/// Writes a C source that holds the result's binaries. Throws Error.
void write_embedded(const Result& result, const std::string& file);

}  // namespace hawk::cli
