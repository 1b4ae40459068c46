// The part of the CUDA driver's and the HIP runtime's interfaces that hawk uses. Both are declared
// by hand, so that hawk builds without either; the tests' fakes are built from the real headers.
#pragma once

#include <functional>

#include "gpu/run/driver.hpp"
#include "hawk/runtime.hpp"

namespace hawk::runtime {

/// CUDA and HIP use the same numbers for these attributes.
enum class FunctionAttribute { max_threads = 0, static_shared_bytes = 1 };

/// The bytes of a variable.
using Memory = std::span<std::uint8_t>;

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

  /// Whether only one process at a time can use the device.
  virtual bool is_exclusive(int /*device*/) { return false; }
  /// The file that the driver was loaded from.
  virtual std::string path() = 0;

  /// Gives the thread a stream capture mode, and returns the one that it had.
  virtual int exchange_capture_mode(int mode) = 0;
  virtual bool is_capturing(void* stream) = 0;

  /// A module is never unloaded, because a graph that hawk cannot see may hold its kernels.
  virtual void* load_module(const std::string& image) = 0;
  virtual void* function(void* module, const std::string& symbol) = 0;
  virtual Memory variable(void* module, const std::string& symbol) = 0;
  virtual int attribute(void* function, FunctionAttribute which) = 0;
  /// Lets the function be launched with this much dynamic shared memory.
  virtual void allow_shared_bytes(void* /*function*/, std::size_t /*bytes*/) {}
  virtual void launch(void* function, const Launch& how, const LaunchAttributes& attributes,
                      void** arguments) = 0;
  virtual void synchronize() = 0;
  /// Returns the seconds that the device takes for what `enqueue` puts on the default stream.
  virtual double time(const std::function<void()>& enqueue) = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* memory) = 0;
  /// Copies between the host and the device in either direction, or within the device.
  virtual void copy(const Array& from, const Array& to) = 0;
};

/// While it lives, this thread can load code although a stream is being captured into a graph.
class [[nodiscard]] RelaxedCapture {
 public:
  explicit RelaxedCapture(Driver& driver)
      : driver_(driver), before_(driver.exchange_capture_mode(relaxed)) {}
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver_.exchange_capture_mode(before_); }

 private:
  static constexpr int relaxed = 2;
  Driver& driver_;
  const int before_;
};

std::unique_ptr<Driver> load_cuda_driver();
std::unique_ptr<Driver> load_hip_runtime();

/// Throws a usage error unless the device's index is from 0 to `count` - 1.
void check_device_index(const Device& device, std::size_t count);
/// Copies an array, and synchronizes the device before and after the copy.
void copy(const Array& from, const Array& to);

}  // namespace hawk::runtime
