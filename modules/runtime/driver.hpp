// The part of the CUDA driver's and the HIP runtime's interfaces that hawk uses. Both are declared
// by hand, so that hawk builds without either; the tests' fakes are built from the real headers.
#pragma once

#include <functional>

#include "gpu/run/driver.hpp"
#include "hawk/runtime.hpp"

namespace hawk::runtime {

/// CUDA and HIP use the same numbers for these attributes.
enum class FunctionAttribute { max_threads = 0, static_shared_bytes = 1 };

/// A vendor's driver library. Functions that take no device act on the one that `enter` selected.
class Driver {
 public:
  /// Keeps a device current on this thread. The destructor restores the previous device.
  class [[nodiscard]] Entered {
   public:
    Entered(std::uint64_t id, std::function<void()> leave)
        : context(id), leave_(std::move(leave)) {}
    Entered(const Entered&) = delete;
    Entered& operator=(const Entered&) = delete;
    ~Entered() {
      if (leave_) leave_();
    }

    /// Identifies the GPU context. A module can be used only in the context that loaded it.
    const std::uint64_t context;

   private:
    std::function<void()> leave_;
  };

  /// Returns the target's driver, which is loaded and initialised on first use.
  static Driver& of(Device::Target target);
  virtual ~Driver() = default;

  virtual int current_device() = 0;
  virtual Entered enter(int device) = 0;
  virtual gpu::Arch arch(int device) = 0;
  virtual std::string name(int device) = 0;
  virtual std::optional<gpu::Driver> version() { return std::nullopt; }
  /// The most shared memory that a block can get, if that is known.
  virtual std::optional<std::size_t> shared_bytes(int /*device*/) { return std::nullopt; }

  virtual void* load_module(const std::string& image) = 0;
  virtual void unload_module(void* module) = 0;
  virtual void* function(void* module, const std::string& symbol) = 0;
  virtual int attribute(void* function, FunctionAttribute which) = 0;
  /// Lets the function be launched with this much dynamic shared memory.
  virtual void allow_shared_bytes(void* /*function*/, std::size_t /*bytes*/) {}
  virtual void launch(void* function, const Launch& how, void** arguments) = 0;
  virtual void synchronize() = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* memory) = 0;
  /// Copies between the host and the device in either direction, or within the device.
  virtual void copy(const Array& from, const Array& to) = 0;
};

std::unique_ptr<Driver> load_cuda_driver();
std::unique_ptr<Driver> load_hip_runtime();

/// Throws a usage error unless the device's index is from 0 to `count` - 1.
void check_device_index(const Device& device, std::size_t count);
/// Copies an array, and synchronizes the device before and after the copy.
void copy(const Array& from, const Array& to);

/// Waits for the device, and then calls `action` with the context. It is meant for destructors.
void release(Driver& driver, int device, const auto& action) noexcept try {
  const auto entered = driver.enter(device);
  driver.synchronize();
  action(entered.context);
} catch (const std::exception&) {
  return;  // The driver has shut down or the context is lost, so the resources are already freed.
}

}  // namespace hawk::runtime
