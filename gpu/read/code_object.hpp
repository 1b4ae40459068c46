// AMD's machine code, as LLVM's guide to the AMDGPU back end describes it.
#pragma once

#include <optional>

#include "gpu/amd_arch.hpp"
#include "gpu/elf.hpp"

namespace hawk::gpu {

/// Returns the target ID in the ELF header or, for a processor that hawk has not heard of, the one
/// in the metadata. Returns nullopt if there is neither.
std::optional<AmdArch> identify_code_object(const Elf& elf);

}  // namespace hawk::gpu
