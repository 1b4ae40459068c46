#include "modules/jit_libraries/import_table.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <span>

#include "hawk/error.hpp"
#include "util/files.hpp"

namespace hawk::jit_libraries {
namespace {

template <class T>
T* at(Elf64_Addr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(*-int-to-ptr): ELF has addresses as integers.
}

// The loader makes the whole pages of the RELRO segment read-only.
bool is_read_only(Elf64_Addr page, Elf64_Addr page_size) {
  std::pair range(page, page + page_size);
  const auto covers_it = [](dl_phdr_info* object, std::size_t, void* data) {
    const auto end_of_page = static_cast<decltype(range)*>(data)->second;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const auto start = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_GNU_RELRO && start < end_of_page &&
          end_of_page <= start + segment.p_memsz) {
        return 1;
      }
    }
    return 0;
  };
  return ::dl_iterate_phdr(covers_it, &range) != 0;
}

void write_slot(Elf64_Addr slot, void* function) {
  const auto page_size = static_cast<Elf64_Addr>(::getpagesize());
  const auto page = slot & ~(page_size - 1);
  const bool is_protected = is_read_only(page, page_size);
  if (is_protected && ::mprotect(at<void>(page), page_size, PROT_READ | PROT_WRITE) != 0) {
    throw Error(ErrorKind::toolchain, "cannot watch the library: " + last_error());
  }
  *at<void*>(slot) = function;
  if (is_protected) ::mprotect(at<void>(page), page_size, PROT_READ);
}

}  // namespace

void redirect_imports(const link_map& library,
                      const std::function<void*(std::string_view name)>& replacement) {
  // The C library has made the addresses in these entries absolute.
  std::map<Elf64_Sxword, Elf64_Addr> dynamic;
  for (const auto* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    dynamic[entry->d_tag] = entry->d_un.d_val;
  }
  const auto table = [&](Elf64_Sxword start, Elf64_Sxword bytes) {
    return std::span(at<const Elf64_Rela>(dynamic[start]), dynamic[bytes] / sizeof(Elf64_Rela));
  };
  // The first of the other relocations are within the library, and there can be half a million.
  for (const auto relocations :
       {table(DT_JMPREL, DT_PLTRELSZ), table(DT_RELA, DT_RELASZ).subspan(dynamic[DT_RELACOUNT])}) {
    for (const Elf64_Rela& relocation : relocations) {
      const auto& symbol = at<const Elf64_Sym>(dynamic[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF || symbol.st_name == 0) continue;
      if (void* function = replacement(at<const char>(dynamic[DT_STRTAB] + symbol.st_name))) {
        write_slot(library.l_addr + relocation.r_offset, function);
      }
    }
  }
}

}  // namespace hawk::jit_libraries
