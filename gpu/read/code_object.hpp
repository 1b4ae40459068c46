// AMD's machine code, as LLVM's guide to the AMDGPU back end describes it.
#pragma once

#include <optional>

#include "gpu/amd_arch.hpp"
#include "gpu/elf.hpp"

namespace hawk::gpu {

/// The target ID in its ELF header. Empty if the processor is not one that hawk knows.
std::optional<AmdArch> identify_code_object(const Elf& elf);

}  // namespace hawk::gpu
