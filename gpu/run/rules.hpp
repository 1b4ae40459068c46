// Which image runs on which device, by NVIDIA's programming guide and LLVM's AMDGPU guide.
#pragma once

#include "gpu/run/image.hpp"

namespace hawk::gpu {

/// Says why an image for this arch does not run on the device, or returns "" if it does.
std::string why_unfit(const Arch& image, const Arch& device);
/// Whether the driver must compile such an image before it can run.
bool needs_jit(const Arch& image);
/// Ranks an image for a device, and lower is better. Among images that run on the device, the
/// lowest is the best. Among those that do not, it is the nearest miss.
int distance(const Arch& image, const Arch& device);
/// The distance of any image for a different AMD processor. All such images rank the same.
inline constexpr int unrelated = 1 << 20;

}  // namespace hawk::gpu
