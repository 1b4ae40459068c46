// What decides where GPU code can run.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "gpu/amd_arch.hpp"
#include "gpu/cuda_arch.hpp"

namespace hawk::gpu {

/// An arch of either vendor.
using Arch = std::variant<CudaArch, AmdArch>;

inline std::string arch_name(const Arch& arch) {
  return std::visit([](const auto& each) { return each.name(); }, arch);
}

/// The hawk target that builds for it.
inline std::string target_of(const Arch& arch) {
  return std::holds_alternative<CudaArch>(arch) ? "cuda" : "hip";
}

/// Code for one arch. Versions are major * 10 + minor, or 0 if they are not known.
struct Image {
  Arch arch;
  int cuda_version = 0;  ///< Of the toolkit that made machine code.
  int ptx_version = 0;
  std::string code{};  ///< Only for a loader.
};

/// The images of one piece of code, of which a device needs one: a fatbin or a HIP bundle.
struct Fatbin {
  enum class Role {
    whole,
    relocatable,    ///< Input for NVIDIA's device linker.
    device_linked,  ///< That linker's output, which the driver can make anew from its inputs.
  };

  std::vector<Image> images{};
  Role role = Role::whole;
  bool is_empty = true;  ///< It defines neither code nor data.
  std::string member{};  ///< Its file in a static library.
  std::string kernel{};  ///< One of its kernels, to tell it by.
};

}  // namespace hawk::gpu
