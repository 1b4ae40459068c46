#include "gpu/linked_cubin.hpp"

#include <set>

#include "gpu/cubin_attributes.hpp"

namespace hawk::gpu {
namespace {

class CallGraph {
 public:
  // The section is a sequence of lists. Each starts with an entry of symbol 0 and a negative
  // number, which gives the kind of list.
  explicit CallGraph(const Elf& cubin) {
    enum { direct_calls = -1, indirect_calls = -3 };
    const auto table = cubin.content(".nv.callgraph");
    int list = 0;
    for (std::size_t at = 0; at < table.size(); at += sizeof(SymbolFact)) {
      const auto [caller, value] = load<SymbolFact>(table, at, "the call graph of a cubin");
      if (caller == 0) {
        list = value;
      } else if (list == direct_calls) {
        callees_[caller].push_back(value);
      } else if (list == indirect_calls) {
        calling_pointers_.insert(caller);
      }
    }
  }

  std::optional<std::int64_t> spills_from(std::uint32_t kernel,
                                          const std::vector<Elf::Symbol>& symbols,
                                          const Spills& spills) {
    std::int64_t total = 0;
    std::set<std::uint32_t> seen;
    for (std::vector left = {kernel}; !left.empty();) {
      const auto function = left.back();
      left.pop_back();
      if (function >= symbols.size() || calling_pointers_.contains(function)) return std::nullopt;
      // Skip undefined functions, such as vprintf, which the driver supplies.
      if (!seen.insert(function).second || !symbols[function].is_defined_function()) continue;
      const auto own = spills.find(symbols[function].name);
      if (own == spills.end()) return std::nullopt;
      total += own->second;
      left.insert(left.end(), callees_[function].begin(), callees_[function].end());
    }
    return total;
  }

 private:
  std::map<std::uint32_t, std::vector<std::uint32_t>> callees_;
  std::set<std::uint32_t> calling_pointers_;
};

std::int64_t shared_bytes_of(const Elf& cubin, const std::string& symbol, const CudaArch& arch) {
  const auto* section = cubin.section(".nv.shared." + symbol);
  const auto bytes = section ? static_cast<std::int64_t>(section->header.sh_size) : 0;
  return bytes - reserved_part(bytes, arch);
}

}  // namespace

std::vector<Kernel> kernels_in_linked_cubin(const Elf& cubin, const CudaArch& arch,
                                            const Spills& spills) {
  auto registers = function_facts(cubin, Attribute::register_count);
  CallGraph calls(cubin);
  const auto symbols = cubin.symbols();
  std::vector<Kernel> kernels;
  for (std::uint32_t i = 0; i < symbols.size(); ++i) {
    if (!is_cubin_kernel(symbols[i])) continue;
    const std::string symbol(symbols[i].name);
    kernels.push_back({source_name(symbol), symbol, arch.name(), registers[i],
                       shared_bytes_of(cubin, symbol, arch),
                       calls.spills_from(i, symbols, spills)});
  }
  return kernels;
}

std::string_view cubin_pointee(const Elf& cubin, std::string_view name) {
  const auto symbols = cubin.symbols();
  const auto pointer = std::ranges::find(symbols, name, &Elf::Symbol::name);
  if (pointer == symbols.end()) return {};
  for (const auto& section : cubin.sections()) {
    const auto type = section.header.sh_type;
    if ((type != SHT_REL && type != SHT_RELA) ||
        section.header.sh_info != pointer->entry.st_shndx) {
      continue;
    }
    const auto table = cubin.content(section);
    const auto step = type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (std::size_t at = 0; at < table.size(); at += step) {
      const auto relocation = load<Elf64_Rel>(table, at, "an ELF relocation");
      const auto target = ELF64_R_SYM(relocation.r_info);
      if (relocation.r_offset == pointer->entry.st_value && target < symbols.size()) {
        return symbols[target].name;
      }
    }
  }
  return {};
}

}  // namespace hawk::gpu
