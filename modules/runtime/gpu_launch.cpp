#include "modules/runtime/gpu_launch.hpp"

#include <algorithm>

namespace hawk::runtime {
namespace {

constexpr std::uint64_t most_portable_threads = 1ULL << 31;
// Each block rounds once into a sum, so fewer blocks give a more exact one. These fill any GPU.
constexpr std::uint64_t most_reducing_threads = 1 << 19;

// Each factor is capped, so that the product cannot wrap.
std::uint64_t volume(const Dim3& size) {
  const auto capped = [](std::uint32_t length) { return std::min<std::uint64_t>(length, 1 << 21); };
  return capped(size.x) * capped(size.y) * capped(size.z);
}

std::string dim3_text(const Dim3& size) {
  return std::to_string(size.x) + " x " + std::to_string(size.y) + " x " + std::to_string(size.z);
}

}  // namespace

GpuEntryPoint::GpuEntryPoint(std::string name, const Device& device, NativeHandles handles,
                             std::optional<gpu::ParameterSizes> parameters)
    : name_(std::move(name)),
      device_(device),
      driver_(Driver::of(device.target)),
      handles_(handles),
      parameters_(std::move(parameters)),
      arch_(driver_.arch(device.index)),
      most_threads_(driver_.attribute(handles.function, FunctionAttribute::max_threads)) {}

void GpuEntryPoint::run(const Signature& signature, Packed& packed, const Launch& how) const {
  if (packed.samples == 0) return;
  const std::uint64_t block = signature.block_size;
  const auto threads = signature.has_reductions ? most_reducing_threads : most_portable_threads - 1;
  const auto blocks = std::min((packed.samples + block - 1) / block, threads / block);
  void* arguments = packed.bytes.data();
  launch({.grid = {static_cast<std::uint32_t>(blocks)},
          .block = {signature.block_size},
          .stream = how.stream},
         {}, &arguments);
}

void GpuEntryPoint::run(std::span<const Argument> arguments, const Launch& how,
                        const LaunchAttributes& attributes) const {
  check_sizes(arguments);
  check_grid(how);
  if (how.cluster.x != 0) check_cluster(how);
  if (attributes.pdl) require_sm_90("programmatic dependent launch needs");
  std::vector<void*> values;
  values.reserve(arguments.size());
  for (const auto& argument : arguments)
    values.push_back(const_cast<char*>(bytes_of(argument).data()));
  launch(how, attributes, values.data());
}

void GpuEntryPoint::refuse(const std::string& why) const {
  throw Error(ErrorKind::usage, name_ + ": " + why);
}

void GpuEntryPoint::check_sizes(std::span<const Argument> arguments) const {
  if (!parameters_) return;
  if (arguments.size() != parameters_->size()) {
    refuse("it takes " + std::to_string(parameters_->size()) + " arguments, and got " +
           std::to_string(arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto given = bytes_of(arguments[i]).size(), wanted = (*parameters_)[i];
    if (given == wanted) continue;
    refuse("argument " + std::to_string(i + 1) + " has " + std::to_string(given) +
           " bytes, but the kernel's parameter has " + std::to_string(wanted));
  }
}

void GpuEntryPoint::check_grid(const Launch& how) const {
  const Dim3 &grid = how.grid, &block = how.block;
  if (volume(grid) == 0 || volume(block) == 0)
    refuse("a launch needs a grid and a block, with no 0 in either");
  if (volume(block) > most_threads_) {
    refuse("the block " + dim3_text(block) + " has more than the " + std::to_string(most_threads_) +
           " threads that the kernel's registers and launch bounds allow");
  }
  if (device_.target == Device::cuda &&
      (grid.x > INT32_MAX || std::max(grid.y, grid.z) > 65535 || block.z > 64)) {
    refuse("a grid can be 2147483647 x 65535 x 65535 at most, and a block 64 deep");
  }
}

void GpuEntryPoint::require_sm_90(const std::string& what_needs) const {
  const auto* nvidia = std::get_if<gpu::CudaArch>(&arch_);
  if (nvidia && nvidia->major() >= 9) return;
  refuse(what_needs + " sm_90 or later, and " + to_string(device_) + " is " +
         gpu::arch_name(arch_));
}

void GpuEntryPoint::check_cluster(const Launch& how) const {
  require_sm_90("clusters need");
  const Dim3 &grid = how.grid, &cluster = how.cluster;
  if (volume(cluster) == 0 || grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z) {
    refuse("the grid " + dim3_text(grid) + " is no multiple of the cluster " + dim3_text(cluster));
  }
}

void GpuEntryPoint::allow_shared_bytes(std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  if (bytes <= allowed_shared_bytes_) return;
  const std::size_t own =
      driver_.attribute(handles_.function, FunctionAttribute::static_shared_bytes);
  const auto most = driver_.shared_bytes(device_.index).value_or(INT32_MAX);
  if (bytes > most - std::min(own, most)) {
    refuse(std::to_string(bytes) + " bytes of dynamic shared memory and the kernel's own " +
           std::to_string(own) + " are more than the " + std::to_string(most) +
           " that a block on " + to_string(device_) + " can have");
  }
  driver_.allow_shared_bytes(handles_.function, bytes);
  allowed_shared_bytes_ = bytes;
}

void GpuEntryPoint::launch(const Launch& how, const LaunchAttributes& attributes,
                           void** arguments) const {
  const auto entered = driver_.enter(device_.index);
  if (how.shared_bytes != 0) allow_shared_bytes(how.shared_bytes);
  try {
    driver_.launch(handles_.function, how, attributes, arguments);
  } catch (const Error& error) {
    throw Error(error.kind(), name_ + ": " + error.what());
  }
}

}  // namespace hawk::runtime
