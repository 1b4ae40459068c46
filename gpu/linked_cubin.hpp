// Reads the kernels of a device linker's output. A kernel's resource usage includes that of the
// functions that it calls.
#pragma once

#include "gpu/cuda_arch.hpp"
#include "gpu/kernels.hpp"

namespace hawk::gpu {

/// Bytes of spill stores, by a function's symbol. Only ptxas knows them.
using Spills = std::map<std::string, std::int64_t, std::less<>>;

/// A kernel's spills are unknown if it may call a function that `spills` lacks.
std::vector<Kernel> kernels_in_linked_cubin(const Elf& cubin, const CudaArch& arch,
                                            const Spills& spills);
/// Returns the symbol that the pointer variable `name` points at, or "" if there is none.
std::string_view cubin_pointee(const Elf& cubin, std::string_view name);

}  // namespace hawk::gpu
