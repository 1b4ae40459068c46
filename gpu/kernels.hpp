// The entry points of an image, read from the image itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/elf.hpp"
#include "hawk/result.hpp"

namespace hawk::gpu {

/// A kernel with all that its image says about it.
struct KernelUsage : Kernel {
  std::optional<std::int64_t> stack_bytes{};  ///< With recursion, it may not be known.
  /// A cubin does not count its spills. If this is true, they may take all of the stack.
  bool may_spill = false;
  std::int64_t most_threads = 0;  ///< The launch bound, or 0 if there is none.
  bool needs_most_threads = false;
  std::uint64_t unpacked_bytes = 0;
  std::uint64_t stored_bytes = 0;  ///< Of a compressed image, it is the kernel's share.
};

/// Returns the symbol itself if it is not mangled.
std::string demangled(std::string_view symbol);
/// A function's name as in the source, without the return type and parameters.
std::string source_name(std::string_view symbol);

/// Returns the kernels that the `.entry` directives name.
std::vector<Kernel> kernels_in_ptx(std::string_view ptx, const std::string& arch);
/// Reads the kernels from an AMD code object's metadata, with their vector registers, LDS bytes and
/// spilled bytes per lane.
std::vector<Kernel> kernels_in_code_object(const Elf& elf, const std::string& arch);
/// The same with their stacks and sizes, and without names and archs.
std::vector<KernelUsage> usage_in_code_object(const Elf& elf);
/// Returns the target ID in the metadata, or "" if it has none.
std::string target_in_code_object(const Elf& elf);
/// The size in bytes of each of a kernel's parameters.
using ParameterSizes = std::vector<std::size_t>;
std::optional<ParameterSizes> parameters_in_code_object(const Elf& elf, std::string_view symbol);
/// The functions that a host object exports, apart from inline ones.
std::vector<Kernel> functions_in_object(const Elf& elf, const std::string& arch);

}  // namespace hawk::gpu
