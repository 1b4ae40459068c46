#pragma once

#include <compare>
#include <optional>
#include <set>
#include <string>

#include "gpu/arch_list.hpp"

namespace hawk::gpu {

/// What an NVIDIA image is built for. Machine code sorts before PTX.
struct CudaArch {
  enum class Form { machine_code, ptx, lto };

  Form form = Form::machine_code;
  int capability = 0;  ///< Major * 10 + minor.
  char suffix = 0;     ///< 'a' for one chip, 'f' for its family, or none.

  /// Reads the canonical spelling only: sm_90a, compute_100f or lto_80.
  static std::optional<CudaArch> from_name(std::string_view name);
  std::string name() const;
  CudaArch as(Form other) const { return {other, capability, suffix}; }
  int major() const { return capability / 10; }

  auto operator<=>(const CudaArch&) const = default;
};

/// A list of NVIDIA archs. `all` and `all_major` stand for archs that depend on the compiler.
struct CudaArchList {
  std::set<CudaArch> archs;
  bool all = false;
  bool all_major = false;

  /// Reads the spellings of nvcc, PyTorch and CMake, each with the meaning that it has there.
  /// Throws a setting error, with a suggestion where there is one.
  static CudaArchList parse(std::string_view text, const DeviceProbe& probe);
  /// The canonical items, which parse to the same list.
  Strings names() const;
};

}  // namespace hawk::gpu
