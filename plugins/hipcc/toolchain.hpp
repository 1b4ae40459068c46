#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::hipcc {

/// Finds hipcc, the clang behind it and the archs that it has device libraries for.
/// The path of hipcc, or "" if there is none.
std::string installed_driver(const Host& host);
void find_toolchain(const Host& host);

/// These return the paths that find_toolchain() stored in the toolchain's notes.
std::string driver_path(const Host& host);
std::string clang_path(const Host& host);
/// Whether the driver is clang itself, and not hipcc.
bool is_bare_clang(const std::string& driver);

/// Without this variable, hipcc assumes NVIDIA's platform on a machine that has nvcc.
inline Strings amd_platform() {
  return {"HIP_PLATFORM=amd"};
}

}  // namespace hawk::plugin::hipcc
