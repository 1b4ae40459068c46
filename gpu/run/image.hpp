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

/// Returns the hawk target that builds for this arch.
inline std::string target_of(const Arch& arch) {
  return std::holds_alternative<CudaArch>(arch) ? "cuda" : "hip";
}

/// Code for one arch. Versions are major * 10 + minor, or 0 if they are not known.
struct Image {
  Arch arch;
  int cuda_version = 0;  ///< The version of the toolkit that made the machine code.
  int ptx_version = 0;
  std::string code{};  ///< This is filled in only for code that will be loaded.
};

/// A fatbin or a HIP bundle: several images of the same code, of which a device needs one.
struct Fatbin {
  enum class Role {
    whole,
    relocatable,    ///< Input for NVIDIA's device linker.
    device_linked,  ///< That linker's output. The driver can link it again from the inputs.
  };

  std::vector<Image> images{};
  Role role = Role::whole;
  bool is_empty = true;      ///< This is true if the fatbin defines neither code nor data.
  std::string member{};      ///< The member of a static library that holds the fatbin.
  std::string kernel{};      ///< One of its kernels, which identifies the fatbin in messages.
  bool is_excepted = false;  ///< The user knows that some devices lack an image of it.
};

}  // namespace hawk::gpu
