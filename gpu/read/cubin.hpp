// NVIDIA's machine code. NVIDIA does not publish the format; this follows what ptxas 12.4, 12.9
// and 13.0 write.
#pragma once

#include "gpu/kernels.hpp"
#include "gpu/run/image.hpp"
#include "hawk/result.hpp"

namespace hawk::gpu {

/// Its arch and toolkit.
Image identify_cubin(const Elf& cubin);
std::vector<Kernel> kernels_in_cubin(const Elf& cubin, const std::string& arch);
/// Empty if they are recorded in a way that hawk does not know.
std::optional<ParameterSizes> parameters_in_cubin(const Elf& cubin, const std::string& symbol);

/// A zstd-compressed cubin with only the sections that the functions above read. NCCL's have over
/// 100 MB of code each.
std::string unpack_cubin_tables(std::string_view frame);

}  // namespace hawk::gpu
