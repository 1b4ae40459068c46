#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvcc {

/// Finds nvcc and its host compiler.
void find_toolchain(const Host& host);

/// These return the paths that find_toolchain() stored in the toolchain's notes.
std::string nvcc_path(const Host& host);
std::string host_compiler_path(const Host& host);
std::string toolkit_path(const Host& host);

/// Where NVIDIA's installer, pip, conda and Debian put the toolkit's libraries.
Strings library_folders(const Host& host);

}  // namespace hawk::plugin::nvcc
