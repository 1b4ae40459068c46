#include "plugins/common/cuda_packages.hpp"

#include "plugins/common/host_compiler.hpp"

namespace hawk::plugin::cuda {
namespace {

// nvJitLink came with CUDA 12.0, and takes the inputs that hawk gives it since 12.4.
constexpr int first_jit_linker = 120, first_usable_jit_linker = 124;

std::string dotted(int version) {
  return std::to_string(version / 10) + "." + std::to_string(version % 10);
}

// Before CUDA 13, the name of each wheel ends with the major version.
std::string pip_command(const Strings& packages, int version, const std::string& requirement) {
  const auto suffix = version < 130 ? "-cu" + std::to_string(version / 10) : "";
  std::string command = "pip install";
  for (const auto& name : packages) command += " '" + name + suffix + requirement + "'";
  return command;
}

}  // namespace

int cuda_version(const Host& host) {
  return version_number(word_after(host.version(), " "));
}

int version_number(const std::string& version) {
  return static_cast<int>((number_after(version, "") * 10) + number_after(version, "."));
}

std::string how_to_get_headers(const Host& host) {
  const int version = cuda_version(host);
  // The folder crt/ had no wheel of its own before CUDA 13.
  const auto* crt = version < 130 ? "nvidia-cuda-nvcc" : "nvidia-cuda-crt";
  auto pip = pip_command({"nvidia-cuda-runtime", crt, "nvidia-cuda-cccl"}, version,
                         "==" + dotted(version) + ".*");
  if (version < 120) return pip;
  return pip + ", or conda install cuda-cudart-dev cuda-cccl cuda-version=" + dotted(version);
}

// A later nvJitLink of the same major version links the code of an earlier compiler.
std::string how_to_get_jit_linker(const Host& host) {
  const int version = cuda_version(host);
  if (version < first_jit_linker) {
    return host.version() +
           " has none, so use CUDA 12 or later, or emit a shared library with nvcc";
  }
  const auto range = ">=" + dotted(std::max(version, first_usable_jit_linker)) + ",<" +
                     std::to_string((version / 10) + 1);
  return pip_command({"nvidia-nvjitlink"}, version, range) + ", or conda install 'libnvjitlink" +
         range + "'";
}

}  // namespace hawk::plugin::cuda
