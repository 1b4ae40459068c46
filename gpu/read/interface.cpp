#include "gpu/read/interface.hpp"

#include <algorithm>

#include "gpu/ptx.hpp"
#include "gpu/read/cubin.hpp"
#include "util/text.hpp"

namespace hawk::gpu {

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

}  // namespace hawk::gpu
