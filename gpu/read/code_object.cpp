#include "gpu/read/code_object.hpp"

#include "gpu/kernels.hpp"

namespace hawk::gpu {
namespace {

// Decodes a feature's two bits, whose values mean not supported, any, off and on.
std::optional<bool> feature(std::uint32_t bits) {
  return (bits & 2) ? std::optional((bits & 1) != 0) : std::nullopt;
}

std::optional<AmdArch> from_metadata(const Elf& elf) {
  const auto target = target_in_code_object(elf);
  try {
    return AmdArch::parse(target);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<AmdArch> identify_code_object(const Elf& elf) {
  const auto flags = elf.header().e_flags;
  AmdArch arch{amd_processor(flags & 0xFF)};
  if (arch.processor.empty()) return from_metadata(elf);
  // Before code object version 4, whose ABI is 2, a feature was one bit and never "any".
  const bool is_old = elf.header().e_ident[EI_ABIVERSION] < 2;
  if (arch.may_have("xnack")) arch.xnack = feature((flags >> 8) | (is_old ? 2 : 0));
  if (arch.may_have("sramecc")) arch.sramecc = feature(is_old ? (flags >> 9) | 2 : flags >> 10);
  return arch;
}

}  // namespace hawk::gpu
