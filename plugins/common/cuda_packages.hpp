// The packages that bring the parts of a CUDA toolkit. Their names depend on its version.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::cuda {

/// The toolchain's CUDA version, as major * 10 + minor.
int cuda_version(const Host& host);
/// Converts a text such as "12.8.93" to major * 10 + minor.
int version_number(const std::string& version);

/// How to install the toolchain's headers, with pip or conda.
std::string how_to_get_headers(const Host& host);
/// How to install the toolchain's nvJitLink, with pip or conda.
std::string how_to_get_jit_linker(const Host& host);

}  // namespace hawk::plugin::cuda
