// What a cubin says about its functions, beyond plain ELF.
#pragma once

#include "gpu/bytes.hpp"
#include "gpu/elf.hpp"

namespace hawk::gpu {

inline bool is_cubin_kernel(const Elf::Symbol& symbol) {
  return symbol.is_defined_function() && (symbol.entry.st_other & 0x10);
}

/// An item of the sections .nv.info and .nv.compat.
struct Attribute {
  enum : std::uint8_t {
    sized_format = 4,
    one_chip = 9,
    parameter = 0x17,
    parameter_bytes = 0x19,
    register_count = 0x2F,
    large_parameter = 0x45,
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

}  // namespace hawk::gpu
