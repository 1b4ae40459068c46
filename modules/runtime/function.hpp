#pragma once

#include "modules/runtime/code.hpp"

namespace hawk {
namespace runtime {

/// One symbol of one binary.
struct Form {
  std::string artifact;
  Device::Target target;
  Kernel kernel;
  std::optional<Signature> signature{};  ///< If it is portable.
  std::shared_ptr<Code> code{};
  std::string why_unloadable{};  ///< If there is no code.
};

inline std::string target_name(Device::Target target) {
  return std::array{"host", "cuda", "hip"}.at(target);
}

/// The GPU that an array is on, if any is; else the host.
Device device_of(std::span<const Argument> arguments);

}  // namespace runtime

struct Function::State {
  std::string name;
  std::vector<runtime::Form> forms;  ///< For each target, and of a portable kernel for each dtype.
};

}  // namespace hawk
