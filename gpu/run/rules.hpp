// Which image runs on which device, by NVIDIA's programming guide and LLVM's AMDGPU guide.
#pragma once

#include "gpu/run/image.hpp"

namespace hawk::gpu {

/// Why an image for this arch does not run on the device. Empty if it does.
std::string why_unfit(const Arch& image, const Arch& device);
/// Whether the driver must compile such an image before it can run.
bool needs_jit(const Arch& image);
/// Of several images that miss a device, the one with the lowest distance comes nearest. Of several
/// that fit it, that one is the best.
int distance(const Arch& image, const Arch& device);
/// The distance of an image for another AMD processor, of which none is nearer than another.
inline constexpr int unrelated = 1 << 20;

}  // namespace hawk::gpu
