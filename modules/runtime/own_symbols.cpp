#include "modules/runtime/own_symbols.hpp"

#include <cstring>

#include "gpu/elf.hpp"

namespace hawk::runtime {
namespace {

// `change` also gets the number of items that follow, and returns false to stop.
template <class Item, class Change>
void change_items(std::string& library, std::string_view table, const Change& change) {
  char* at = &library[table.data() - library.data()];
  for (auto left = table.size() / sizeof(Item); left > 0; --left, at += sizeof(Item)) {
    Item item;
    std::memcpy(&item, at, sizeof item);
    const bool goes_on = change(item, left - 1);
    std::memcpy(at, &item, sizeof item);
    if (!goes_on) return;
  }
}

// A unique symbol has one definition in the whole process, even among RTLD_LOCAL libraries.
bool make_ordinary(Elf64_Sym& symbol, std::size_t /*following*/) {
  if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) {
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(symbol.st_info));
  }
  return true;
}

// This avoids RTLD_DEEPBIND, which would also bypass the program's own malloc. GNU ld leaves spare
// entries at the end of the dynamic table, so there is room for DT_SYMBOLIC.
bool make_symbolic(Elf64_Dyn& entry, std::size_t following) {
  if (entry.d_tag == DT_FLAGS) {
    entry.d_un.d_val |= DF_SYMBOLIC;
    return false;
  }
  if (entry.d_tag != DT_NULL) return true;
  if (following > 0) entry.d_tag = DT_SYMBOLIC;
  return false;
}

}  // namespace

std::string bound_to_itself(std::string library) {
  const gpu::Elf elf(library);
  const auto symbols = elf.content(".dynsym"), dynamic = elf.content(".dynamic");
  if (!symbols.empty()) change_items<Elf64_Sym>(library, symbols, make_ordinary);
  if (!dynamic.empty()) change_items<Elf64_Dyn>(library, dynamic, make_symbolic);
  return library;
}

}  // namespace hawk::runtime
