#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::hipcc {

/// Finds hipcc, the clang behind it and the archs that it has device libraries for.
void find_toolchain(const Host& host);

/// What find_toolchain() noted.
std::string driver_path(const Host& host);
std::string clang_path(const Host& host);
/// Whether the driver is clang itself, and not hipcc.
bool is_bare_clang(const std::string& driver);

/// Left to guess, hipcc takes a machine that has nvcc for NVIDIA's.
inline Strings amd_platform() {
  return {"HIP_PLATFORM=amd"};
}

}  // namespace hawk::plugin::hipcc
