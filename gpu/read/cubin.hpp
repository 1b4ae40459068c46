// NVIDIA's machine code. NVIDIA does not publish the format; this follows what ptxas 12.4, 12.9
// and 13.0 write.
#pragma once

#include "gpu/kernels.hpp"
#include "gpu/run/image.hpp"
#include "hawk/result.hpp"

namespace hawk::gpu {

/// Returns the cubin's arch and the version of the toolkit that made it.
Image identify_cubin(const Elf& cubin);
/// The counts are those of `cuobjdump -res-usage`. The kernels get no names and archs.
std::vector<KernelUsage> usage_in_cubin(const Elf& cubin);
/// Returns nullopt if the parameters are recorded in a way that hawk does not know.
std::optional<ParameterSizes> parameters_in_cubin(const Elf& cubin, const std::string& symbol);

/// Unpacks from a zstd-compressed cubin only the sections that identify it and describe its
/// kernels. This saves memory, as each of NCCL's cubins has over 100 MB of code.
std::string unpack_cubin_tables(std::string_view frame);

}  // namespace hawk::gpu
