#pragma once

#include <elf.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hawk::gpu {

/// A view of a 64-bit little-endian ELF file. Its methods throw an input error if it is damaged.
class Elf {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header;
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;

    bool is_defined_function() const {
      return ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF;
    }
  };

  static bool matches(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
  explicit Elf(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  /// The first section of this name, or null.
  const Section* section(std::string_view name) const;
  std::string_view content(const Section& section) const;
  /// The content of the first section of this name, or nothing.
  std::string_view content(std::string_view name) const;
  /// A variable's initial bytes, or nothing if it has none.
  std::string_view content(const Symbol& variable) const;
  /// The full symbol table, or the dynamic one if it was stripped.
  std::vector<Symbol> symbols() const;
  /// The content of the first note of this owner and type.
  std::optional<std::string_view> note(std::string_view owner, std::uint32_t type) const;
  /// Returns the symbol that the pointer variable `name` points at, or "" if that is unknown.
  std::string_view pointee(std::string_view name) const;
  /// The addresses that the loader writes into this section of a linked file, by offset.
  std::map<std::uint64_t, std::uint64_t> relative_pointers(const Section& section) const;

 private:
  std::vector<Symbol> symbols_in(const Section& table) const;
  const Section& section_at(std::uint64_t index) const;

  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

}  // namespace hawk::gpu
