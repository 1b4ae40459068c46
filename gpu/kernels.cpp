#include "gpu/kernels.hpp"

#include <cxxabi.h>

#include <charconv>
#include <cstdint>
#include <memory>

#include "gpu/ptx.hpp"

namespace hawk::gpu {

namespace {

// In relocatable code, nvcc writes __nv_static_LENGTH_MODULE_ before a static symbol.
std::string_view without_module(std::string_view symbol) {
  constexpr std::string_view start = "__nv_static_";
  if (!symbol.starts_with(start)) return symbol;
  std::uint32_t length = 0;
  const char* end = std::from_chars(symbol.data() + start.size(), symbol.end(), length).ptr;
  const auto prefix = static_cast<std::size_t>(end - symbol.data()) + length + 2;
  return prefix < symbol.size() && symbol.substr(prefix).starts_with("_Z") ? symbol.substr(prefix)
                                                                           : symbol;
}

}  // namespace

std::string demangled(std::string_view symbol) {
  symbol = without_module(symbol);
  std::string mangled(symbol);
  if (!symbol.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, void (*)(void*)> full(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return full ? full.get() : mangled;
}

std::string source_name(std::string_view symbol) {
  const auto text = demangled(symbol);
  // Scan backwards. The last parentheses hold the parameters, and a space outside all brackets
  // marks the end of the return type.
  std::size_t end = text.size(), start = end;
  for (int depth = 0; start > 0; --start) {
    const char c = text[start - 1];
    depth += (c == ')' || c == '>') - (c == '(' || c == '<');
    if (depth == 0 && c == '(' && end == text.size()) end = start - 1;
    if (depth == 0 && c == ' ' && end != text.size()) break;
  }
  return text.substr(start, end - start);
}

std::vector<Kernel> kernels_in_ptx(std::string_view ptx, const std::string& arch) {
  std::vector<Kernel> kernels;
  for (const auto symbol : ptx_entries(ptx)) {
    kernels.push_back({source_name(symbol), std::string(symbol), arch});
  }
  return kernels;
}

std::vector<Kernel> functions_in_object(const Elf& elf, const std::string& arch) {
  std::vector<Kernel> functions;
  for (const auto& symbol : elf.symbols()) {
    if (symbol.is_defined_function() && ELF64_ST_BIND(symbol.entry.st_info) == STB_GLOBAL &&
        ELF64_ST_VISIBILITY(symbol.entry.st_other) == STV_DEFAULT) {
      functions.push_back({source_name(symbol.name), std::string(symbol.name), arch});
    }
  }
  return functions;
}

}  // namespace hawk::gpu
