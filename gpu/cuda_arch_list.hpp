#pragma once

#include <set>

#include "gpu/arch_list.hpp"
#include "gpu/cuda_arch.hpp"

namespace hawk::gpu {

/// A list of NVIDIA archs. `all` and `all_major` stand for archs that depend on the compiler.
struct CudaArchList {
  std::set<CudaCode> codes;
  bool all = false;
  bool all_major = false;

  /// Reads the spellings of nvcc, PyTorch and CMake, each with the meaning that it has there.
  /// Throws a setting error, with a suggestion where there is one.
  static CudaArchList parse(std::string_view text, const DeviceProbe& probe);
  /// The canonical items, which parse to the same list.
  Strings names() const;
};

}  // namespace hawk::gpu
