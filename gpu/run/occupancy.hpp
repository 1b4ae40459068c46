// How full a kernel can keep a multiprocessor of an NVIDIA GPU.
#pragma once

#include "gpu/cuda_arch.hpp"
#include "gpu/kernels.hpp"

namespace hawk::gpu {

struct Occupancy {
  std::int64_t warps = 0, most_warps = 0;
  std::int64_t threads = 0;  ///< The largest block size that gives so many warps.
  /// What keeps more from running: "registers", "shared memory", "block size" or "".
  std::string_view limit;

  std::int64_t percent() const { return ((200 * warps) + most_warps) / (2 * most_warps); }
};

/// The best over all block sizes that the kernel allows, with no dynamic shared memory. Returns
/// nullopt if hawk does not know the device's limits, or the kernel's registers.
std::optional<Occupancy> occupancy_of(const KernelUsage& kernel, const CudaArch& device);

}  // namespace hawk::gpu
