#pragma once

#include "modules/runtime/code.hpp"
#include "util/text.hpp"

namespace hawk {
namespace runtime {

/// One symbol of one binary.
struct Form {
  std::string artifact;
  Device::Target target;
  Kernel kernel;
  std::optional<Signature> signature{};  ///< This is set only for a portable kernel.
  std::shared_ptr<Code> code{};
  std::string why_unloadable{};  ///< The reason, if `code` is null.
};

inline std::string target_name(Device::Target target) {
  return std::array{"host", "cuda", "hip"}.at(target);
}

/// Any name other than "cuda" or "hip" means the host.
inline Device::Target target_named(std::string_view name) {
  if (name == target_name(Device::cuda)) return Device::cuda;
  return name == target_name(Device::hip) ? Device::hip : Device::host;
}

/// The outputs that can be loaded, with the best for a call first.
inline Strings loadable_outputs(Device::Target target) {
  return split(std::array{"shared", "fatbin cubin ptx", "codeobject"}.at(target), " ");
}

/// Returns the GPU that holds one of the arrays, or the host if no array is on a GPU.
Device device_of(std::span<const Argument> arguments);

}  // namespace runtime

struct Function::State {
  std::string name;
  /// There is one form per target, and for a portable kernel one per dtype as well.
  std::vector<runtime::Form> forms;
  LaunchAttributes attributes{};
};

}  // namespace hawk
