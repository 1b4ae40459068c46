#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace hawk::gpu {

/// What an NVIDIA image is built for. Machine code sorts before PTX.
struct CudaArch {
  enum class Form { machine_code, ptx, lto };

  Form form = Form::machine_code;
  int capability = 0;  ///< Major * 10 + minor.
  char suffix = 0;     ///< 'a' for one chip, 'f' for its family, or none.

  /// Reads the canonical spelling only: sm_90a, compute_100f or lto_80.
  static std::optional<CudaArch> from_name(std::string_view name);
  /// Reads "90a" or, if `dotted`, "9.0a".
  static std::optional<CudaArch> from_number(std::string_view text, bool dotted);
  std::string name() const;
  CudaArch as(Form other) const { return {other, capability, suffix}; }
  int major() const { return capability / 10; }

  auto operator<=>(const CudaArch&) const = default;
};

/// An image to build, and the virtual arch that the source is compiled for, which sets
/// __CUDA_ARCH__. They are the `code` and the `arch` of nvcc's -gencode.
struct CudaCode {
  CudaArch image;
  CudaArch source = image.as(CudaArch::Form::ptx);

  /// Reads the canonical spelling only: sm_86, or sm_86(compute_80).
  static CudaCode from_name(std::string_view name);
  std::string name() const;
  bool has_own_source() const { return source == image.as(CudaArch::Form::ptx); }
  CudaCode as(CudaArch::Form other) const { return {image.as(other), source}; }

  auto operator<=>(const CudaCode&) const = default;
};

}  // namespace hawk::gpu
