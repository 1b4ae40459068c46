// Loads built kernels and calls them. The runtime needs no compiler and no cache, and loads a GPU's
// driver only when that GPU is first used. Everything here is thread-safe, and throws Error on
// failure.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "hawk/arguments.hpp"
#include "hawk/result.hpp"

namespace hawk {

/// A size in up to three dimensions. It is unset while `x` is 0.
struct Dim3 {
  std::uint32_t x = 0, y = 1, z = 1;
};

/// How to launch on a GPU. A portable kernel chooses its own grid and block.
struct Launch {
  Dim3 grid{}, block{};
  Dim3 cluster{};                ///< The cluster size in blocks. It needs NVIDIA sm_90 or later.
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory, up to all that the GPU has.
  void* stream = nullptr;        ///< A CUstream or hipStream_t.
  /// The default is the device that holds the arrays. If there are no arrays and a grid is given,
  /// it is the thread's current GPU.
  std::optional<Device> device{};
};

/// Further ways to launch a GPU kernel that is not portable. See Function::with.
struct LaunchAttributes {
  bool cooperative = false;  ///< All blocks run at once, so the grid can synchronise.
  /// Programmatic dependent launch: the kernel may start before the one before it on its stream has
  /// ended. It needs NVIDIA sm_90 or later.
  bool pdl = false;
};

/// A CUmodule and CUfunction, a hipModule_t and hipFunction_t, or dlopen's handle and an address.
/// The host's last as long as a Function or Library that holds the code. hawk never unloads a
/// GPU's.
struct NativeHandles {
  void* module = nullptr;
  void* function = nullptr;
};

/// A kernel, on every target that it was built for.
class Function {
 public:
  /// Checks the arguments and runs the kernel. On a GPU it returns before the kernel has finished.
  void call(std::span<const Argument> arguments, const Launch& how = {}) const;
  template <class... Arguments>
  void launch(const Launch& how, Arguments&&... arguments) const {
    call(std::array<Argument, sizeof...(Arguments)>{Argument(arguments)...}, how);
  }
  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    launch({}, arguments...);
  }

  /// Returns the same kernel, whose launches have these attributes.
  Function with(const LaunchAttributes& attributes) const;

  NativeHandles native(const Device& device = {}) const;
  const std::string& name() const;
  /// Returns the parameter names of a portable kernel, or an empty list for any other kernel.
  std::vector<std::string> parameters() const;

  struct State;

 private:
  friend class Library;
  explicit Function(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// The kernels of a build's result or of a bundle.
class Library {
 public:
  explicit Library(Result result);

  /// Finds a kernel by its name in the source, its name expression or its symbol. The name of an
  /// artifact that has only one kernel also works. Pass `artifact` if several artifacts have a
  /// kernel of that name.
  Function function(std::string_view name, std::string_view artifact = {}) const;
  Function operator[](std::string_view name) const { return function(name); }
  /// The kernels' names, sorted.
  std::vector<std::string> names() const;

  /// Returns the memory of a `__device__` or `__constant__` variable, or on the host of an exported
  /// one, as an array of bytes. It is found as a kernel is.
  Array variable(std::string_view name, const Device& device, std::string_view artifact = {}) const;
  /// The variables' names, sorted.
  std::vector<std::string> variables() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

Library load(Result result);
Library load(const std::filesystem::path& bundle);

/// Waits for all work on a device, and throws if some of it failed.
void synchronize(const Device& device);

/// Memory on a device, for programs that have no other way to get it. Freeing it would wait for the
/// GPU, so that is left to the next `synchronize` or new buffer on that GPU.
class DeviceBuffer {
 public:
  /// A copy of an array that is on the host or on that device.
  DeviceBuffer(const Array& from, const Device& device);

  const Array& array() const { return array_; }
  /// Waits for the device, and fills an array of the same size on the host.
  void copy_to(const Array& to) const;

 private:
  Array array_;
  std::shared_ptr<void> memory_;
};

}  // namespace hawk
