#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "modules/runtime/driver.hpp"
#include "modules/runtime/pack.hpp"

namespace hawk {
namespace runtime {

namespace {

// Freeing waits for the device. In a destructor, that could break the capture of a graph, or reach
// a driver that has shut down.
class DroppedMemory {
 public:
  struct Block {
    Device device;
    std::uint64_t context;
    void* address;
  };

  static DroppedMemory& all() {
    static auto* const only = new DroppedMemory;
    return *only;
  }

  void add(const Block& block) {
    const std::lock_guard lock(mutex_);
    blocks_.push_back(block);
  }

  void free(const Device& device, std::uint64_t context) {
    const std::lock_guard lock(mutex_);
    const auto is_elsewhere = [&](const Block& each) {
      return each.device != device || each.context != context;
    };
    const auto here = std::ranges::partition(blocks_, is_elsewhere);
    const std::vector<Block> freed(here.begin(), here.end());
    blocks_.erase(here.begin(), here.end());
    for (const Block& block : freed) Driver::of(device.target).free(block.address);
  }

 private:
  std::mutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace

// The drivers are never destroyed, because other threads may launch while the program exits.
Driver& Driver::of(Device::Target target) {
  if (target == Device::cuda) {
    static auto* const cuda = load_cuda_driver().release();
    return *cuda;
  }
  static auto* const hip = load_hip_runtime().release();
  return *hip;
}

void check_device_index(const Device& device, std::size_t count) {
  if (device.index >= 0 && std::cmp_less(device.index, count)) return;
  throw Error(ErrorKind::usage, "there is no device " + to_string(device) + "; the driver sees " +
                                    std::to_string(count));
}

void copy(const Array& from, const Array& to) {
  const Device& device = from.device.target == Device::host ? to.device : from.device;
  for (const Array* array : {&from, &to}) {
    const auto why = why_unusable(*array, array->device.target == Device::host ? Device() : device);
    if (!why.empty()) throw Error(ErrorKind::usage, "an array to copy " + why);
  }
  if (from.bytes() != to.bytes() || to.is_read_only) {
    throw Error(ErrorKind::usage,
                "a copy needs a writable array of " + std::to_string(from.bytes()) + " bytes");
  }
  if (from.bytes() == 0) return;
  if (device.target == Device::host) {
    std::memcpy(to.data, from.data, from.bytes());
    return;
  }
  Driver& driver = Driver::of(device.target);
  const auto entered = driver.enter(device.index);
  // A copy is ordered only with the default stream.
  driver.synchronize();
  driver.copy(from, to);
  driver.synchronize();
}

}  // namespace runtime

void synchronize(const Device& device) {
  if (device.target == Device::host) return;
  auto& driver = runtime::Driver::of(device.target);
  const auto entered = driver.enter(device.index);
  driver.synchronize();
  runtime::DroppedMemory::all().free(device, entered.context);
}

DeviceBuffer::DeviceBuffer(const Array& from, const Device& device)
    : array_{nullptr, from.dtype, from.shape, device} {
  const auto bytes = std::max<std::size_t>(from.bytes(), 1);
  if (device.target == Device::host) {
    static constexpr std::align_val_t alignment{256};
    memory_ = {::operator new(bytes, alignment),
               [](void* memory) { ::operator delete(memory, alignment); }};
  } else {
    synchronize(device);
    auto& driver = runtime::Driver::of(device.target);
    const auto entered = driver.enter(device.index);
    memory_ = {driver.allocate(bytes), [device, context = entered.context](void* address) {
                 runtime::DroppedMemory::all().add({device, context, address});
               }};
  }
  array_.data = memory_.get();
  runtime::copy(from, array_);
}

void DeviceBuffer::copy_to(const Array& to) const {
  runtime::copy(array_, to);
}

}  // namespace hawk
