#pragma once

#include "gpu/read/interface.hpp"
#include "hawk/runtime.hpp"
#include "modules/runtime/pack.hpp"

namespace hawk::runtime {

/// One entry point, loaded for one device.
class EntryPoint {
 public:
  virtual ~EntryPoint() = default;

  virtual NativeHandles handles() const = 0;
  /// Runs a portable kernel.
  virtual void run(const Signature& signature, Packed& packed, const Launch& how) const = 0;
  /// Runs a kernel that is not portable. An array is passed as its address.
  virtual void run(std::span<const Argument> arguments, const Launch& how,
                   const LaunchAttributes& attributes) const = 0;
};

/// One artifact's binary for one target. It is loaded when it is first used.
class Code {
 public:
  virtual ~Code() = default;

  /// Returns one of the binary's images, from which the caller can read the kernels' signatures.
  virtual std::string_view image() const = 0;
  /// The returned entry point lives as long as this object.
  virtual const EntryPoint& find(const Kernel& kernel, const Device& device) = 0;
  virtual std::span<std::uint8_t> find(const gpu::Variable& variable, const Device& device) = 0;
};

/// `title` names the binary in error messages.
std::unique_ptr<Code> host_code(std::string title, Entry entry);
std::unique_ptr<Code> gpu_code(std::string title, const Entry& entry);

/// The bytes that stand for an argument of a kernel that is not portable.
inline std::string_view bytes_of(const Argument& argument) {
  const auto* array = std::get_if<Array>(&argument);
  if (!array) return std::get<Bytes>(argument).bytes;
  return {reinterpret_cast<const char*>(&array->data), sizeof array->data};
}

}  // namespace hawk::runtime
