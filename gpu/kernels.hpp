// The entry points of an image, read from the image itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/elf.hpp"
#include "hawk/result.hpp"

namespace hawk::gpu {

/// Returns the symbol itself if it is not mangled.
std::string demangled(std::string_view symbol);
/// A function's name as in the source, without the return type and parameters.
std::string source_name(std::string_view symbol);

/// Returns the kernels that the `.entry` directives name.
std::vector<Kernel> kernels_in_ptx(std::string_view ptx, const std::string& arch);
/// Reads the kernels from an AMD code object's metadata, with their vector registers, LDS bytes and
/// spilled bytes per lane.
std::vector<Kernel> kernels_in_code_object(const Elf& elf, const std::string& arch);
/// The size in bytes of each of a kernel's parameters.
using ParameterSizes = std::vector<std::size_t>;
std::optional<ParameterSizes> parameters_in_code_object(const Elf& elf, std::string_view symbol);
/// The functions that a host object exports, apart from inline ones.
std::vector<Kernel> functions_in_object(const Elf& elf, const std::string& arch);

}  // namespace hawk::gpu
