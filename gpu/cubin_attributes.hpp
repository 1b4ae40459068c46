// What a cubin says about its functions, beyond plain ELF.
#pragma once

#include "gpu/bytes.hpp"
#include "gpu/cuda_arch.hpp"
#include "gpu/elf.hpp"

namespace hawk::gpu {

inline bool is_cubin_kernel(const Elf::Symbol& symbol) {
  return symbol.is_defined_function() && (symbol.entry.st_other & 0x10);
}

/// An item of the sections .nv.info and .nv.compat.
struct Attribute {
  enum : std::uint8_t {
    sized_format = 4,
    most_threads = 5,
    one_chip = 9,
    required_threads = 0x10,
    stack_bytes = 0x12,
    parameter = 0x17,
    parameter_bytes = 0x19,
    register_count = 0x2F,
    large_parameter = 0x45,
    annotations = 0x55,
  };
  std::uint8_t format, name;
  std::uint16_t value;
};

/// Calls `visit` with each attribute and the bytes that follow it.
void for_each_attribute(std::string_view attributes, const auto& visit) {
  for (std::size_t at = 0; at < attributes.size(); at += sizeof(Attribute)) {
    const auto attribute = load<Attribute>(attributes, at, "an attribute of a cubin");
    visit(attribute, attributes.substr(at + sizeof attribute));
    if (attribute.format == Attribute::sized_format) at += attribute.value;
  }
}

/// A symbol's index and a fact about it.
struct SymbolFact {
  std::uint32_t symbol;
  std::int32_t value;
};

/// The value of one attribute of .nv.info for each function, by its symbol's index.
inline std::map<std::uint32_t, std::optional<std::int64_t>> function_facts(const Elf& cubin,
                                                                           std::uint8_t name) {
  std::map<std::uint32_t, std::optional<std::int64_t>> facts;
  for_each_attribute(cubin.content(".nv.info"), [&](const Attribute& attribute, auto data) {
    if (attribute.name != name) return;
    const auto [symbol, value] = load<SymbolFact>(data, 0, "an attribute of a cubin");
    facts[symbol] = value;
  });
  return facts;
}

/// From sm_90 on, the size of a kernel's section of shared memory includes these bytes, which the
/// system reserves. ptxas's report leaves them out.
inline std::int64_t reserved_part(std::int64_t shared_bytes, const CudaArch& arch) {
  constexpr std::int64_t reserved = 1024;
  return arch.capability >= 90 && shared_bytes >= reserved ? reserved : 0;
}

}  // namespace hawk::gpu
