#include "gpu/elf.hpp"

#include <algorithm>

#include "gpu/bytes.hpp"

namespace hawk::gpu {
namespace {

// A name is cut at 64 KiB. Mangled names get long, but an unbounded search would make a bad file
// take quadratic time.
std::string_view string_at(std::string_view table, std::uint64_t offset) {
  if (offset > table.size()) refuse_format("an ELF name lies outside its table");
  const auto rest = table.substr(offset, 64 << 10);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

Elf::Elf(std::string_view bytes)
    : bytes_(bytes), header_(load<Elf64_Ehdr>(bytes, 0, "the ELF header")) {
  if (!matches(bytes) || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
      header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    refuse_format("it is not a 64-bit little-endian ELF file");
  }
  if (header_.e_shoff == 0) return;
  constexpr const char* what = "the ELF section table";
  // Counts that do not fit the header are kept in section 0.
  const auto first = load<Elf64_Shdr>(bytes, header_.e_shoff, what);
  const std::uint64_t count = header_.e_shnum ? header_.e_shnum : first.sh_size;
  for (std::uint64_t i = 0; i < count; ++i) {
    sections_.push_back({{}, load<Elf64_Shdr>(bytes, header_.e_shoff + (i * sizeof first), what)});
  }
  const auto names =
      content(section_at(header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx));
  for (auto& section : sections_) section.name = string_at(names, section.header.sh_name);
}

const Elf::Section& Elf::section_at(std::uint64_t index) const {
  if (index >= sections_.size()) refuse_format("an ELF section that is referred to is missing");
  return sections_[index];
}

std::string_view Elf::content(const Section& section) const {
  if (section.header.sh_type == SHT_NOBITS) return {};
  return slice(bytes_, section.header.sh_offset, section.header.sh_size, "an ELF section");
}

const Elf::Section* Elf::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::string_view Elf::content(std::string_view name) const {
  const Section* found = section(name);
  return found ? content(*found) : std::string_view();
}

std::string_view Elf::content(const Symbol& variable) const {
  const auto& entry = variable.entry;
  if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE) return {};
  const Section& home = section_at(entry.st_shndx);
  if (home.header.sh_type == SHT_NOBITS) return {};
  return slice(content(home), entry.st_value - home.header.sh_addr, entry.st_size, "a variable");
}

std::vector<Elf::Symbol> Elf::symbols_in(const Section& table) const {
  const auto entries = content(table), names = content(section_at(table.header.sh_link));
  std::vector<Symbol> all;
  for (std::size_t at = 0; at < entries.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = load<Elf64_Sym>(entries, at, "an ELF symbol");
    all.push_back({string_at(names, entry.st_name), entry});
  }
  return all;
}

std::vector<Elf::Symbol> Elf::symbols() const {
  for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const auto& section : sections_) {
      if (section.header.sh_type == type) return symbols_in(section);
    }
  }
  return {};
}

std::optional<std::string_view> Elf::note(std::string_view owner, std::uint32_t type) const {
  constexpr const char* what = "an ELF note";
  for (const auto& section : sections_) {
    const auto notes = section.header.sh_type == SHT_NOTE ? content(section) : "";
    for (std::uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
      const auto head = load<Elf64_Nhdr>(notes, at, what);
      const auto name = slice(notes, at + sizeof head, head.n_namesz, what);
      at += sizeof head + round_up(head.n_namesz, 4);
      if (head.n_type == type && string_at(name, 0) == owner) {
        return slice(notes, at, head.n_descsz, what);
      }
      at += round_up(head.n_descsz, 4);
    }
  }
  return std::nullopt;
}

std::string_view Elf::pointee(std::string_view name) const {
  const auto all = symbols();
  const auto pointer = std::ranges::find(all, name, &Symbol::name);
  if (pointer == all.end()) return {};
  // In an object file an offset counts from its section; elsewhere it is an address.
  const bool is_object = header_.e_type == ET_REL;
  for (const auto& section : sections_) {
    if (section.header.sh_type != SHT_RELA) continue;
    if (is_object && section.header.sh_info != pointer->entry.st_shndx) continue;
    const auto entries = content(section);
    for (std::size_t at = 0; at < entries.size(); at += sizeof(Elf64_Rela)) {
      const auto relocation = load<Elf64_Rela>(entries, at, "an ELF relocation");
      if (relocation.r_offset != pointer->entry.st_value) continue;
      const auto table = symbols_in(section_at(section.header.sh_link));
      if (ELF64_R_SYM(relocation.r_info) >= table.size()) return {};
      const Symbol& base = table[ELF64_R_SYM(relocation.r_info)];
      if (!base.name.empty()) return base.name;
      // A relocation gives a local target by its offset, not by its name.
      const auto target = std::ranges::find_if(all, [&](const Symbol& symbol) {
        return !symbol.name.empty() && ELF64_ST_TYPE(symbol.entry.st_info) != STT_NOTYPE &&
               symbol.entry.st_value == static_cast<std::uint64_t>(relocation.r_addend) &&
               (!is_object || symbol.entry.st_shndx == base.entry.st_shndx);
      });
      return target == all.end() ? "" : target->name;
    }
  }
  return {};
}

std::map<std::uint64_t, std::uint64_t> Elf::relative_pointers(const Section& section) const {
  std::map<std::uint64_t, std::uint64_t> pointers;
  const auto entries = content(".rela.dyn");
  for (std::size_t at = 0; at < entries.size(); at += sizeof(Elf64_Rela)) {
    const auto relocation = load<Elf64_Rela>(entries, at, "an ELF relocation");
    const auto offset = relocation.r_offset - section.header.sh_addr;
    if (offset < section.header.sh_size && ELF64_R_SYM(relocation.r_info) == 0) {
      pointers[offset] = relocation.r_addend;
    }
  }
  return pointers;
}

}  // namespace hawk::gpu
