#include "gpu/read/interface.hpp"

#include <algorithm>

#include "gpu/bytes.hpp"
#include "gpu/ptx.hpp"
#include "gpu/read/cubin.hpp"
#include "util/text.hpp"

namespace hawk::gpu {
namespace {

bool is_generated(std::string_view symbol) {
  const auto starts = [&](const char* start) { return symbol.starts_with(start); };
  // The last are tables and guards of the C++ ABI, and the statics of functions.
  return symbol.empty() || symbol.find_first_of("$.") != symbol.npos ||
         std::ranges::any_of(std::array{"__", "hawk_", "_ZT", "_ZG", "_ZZ"}, starts);
}

}  // namespace

std::optional<ParameterSizes> parameter_sizes(std::string_view image, const std::string& symbol) {
  if (!Elf::matches(image)) return ptx_parameters(image, symbol);
  const Elf elf(image);
  return elf.header().e_machine == EM_CUDA ? parameters_in_cubin(elf, symbol)
                                           : parameters_in_code_object(elf, symbol);
}

Strings text_variables(std::string_view image, const Strings& names) {
  Strings texts;
  if (!Elf::matches(image)) {
    for (const auto& name : names) texts.push_back(ptx_text_variable(image, name));
    return texts;
  }
  const Elf elf(image);
  const auto symbols = elf.symbols();
  for (const auto& name : names) {
    const auto symbol = std::ranges::find(symbols, name, &Elf::Symbol::name);
    const auto bytes = symbol == symbols.end() ? "" : elf.content(*symbol);
    texts.emplace_back(bytes.substr(0, bytes.find('\0')));
  }
  return texts;
}

std::vector<Variable> variables_in(std::string_view image) {
  std::vector<Variable> variables;
  const auto add = [&](std::string_view symbol, std::size_t bytes) {
    if (!is_generated(symbol)) variables.push_back({demangled(symbol), std::string(symbol), bytes});
  };
  if (!Elf::matches(image)) {
    for (const auto& symbol : ptx_variables(image)) add(symbol, 0);
    return variables;
  }
  const Elf elf(image);
  const bool is_cubin = elf.header().e_machine == EM_CUDA;
  for (const auto& [symbol, entry] : elf.symbols()) {
    if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= elf.sections().size()) continue;
    const auto section = elf.sections()[entry.st_shndx].name;
    // The CUDA driver finds local symbols too, and a cubin's types are NVIDIA's own.
    const bool is_found = is_cubin ? entry.st_size > 0 && (section.starts_with(".nv.global") ||
                                                           section == ".nv.constant3")
                                   : ELF64_ST_TYPE(entry.st_info) == STT_OBJECT &&
                                         ELF64_ST_BIND(entry.st_info) != STB_LOCAL;
    if (is_found) add(symbol, entry.st_size);
  }
  return variables;
}

Strings needed_libraries(const Elf& library) {
  const auto table = library.content(".dynamic"), names = library.content(".dynstr");
  Strings needed;
  for (std::size_t at = 0; at + sizeof(Elf64_Dyn) <= table.size(); at += sizeof(Elf64_Dyn)) {
    const auto entry = load<Elf64_Dyn>(table, at, "a dynamic section");
    if (entry.d_tag != DT_NEEDED || entry.d_un.d_val >= names.size()) continue;
    const auto name = names.substr(entry.d_un.d_val);
    needed.emplace_back(name.substr(0, name.find('\0')));
  }
  return needed;
}

}  // namespace hawk::gpu
