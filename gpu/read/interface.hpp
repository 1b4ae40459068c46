// What a loader must know of one image: an ELF file for any machine, or PTX.
#pragma once

#include "gpu/kernels.hpp"

namespace hawk::gpu {

/// Returns the sizes of a GPU kernel's parameters, or nullopt if the image does not record them.
std::optional<ParameterSizes> parameter_sizes(std::string_view image, const std::string& symbol);
/// The text at the start of each of these variables, or nothing for one that is not there.
std::vector<std::string> text_variables(std::string_view image,
                                        const std::vector<std::string>& names);

/// A variable that a loader can look up.
struct Variable {
  std::string name;  ///< As in the source.
  std::string symbol;
  std::size_t bytes = 0;  ///< PTX leaves this at 0.
};
/// The variables that the source defines. Those that compilers and hawk add are left out.
std::vector<Variable> variables_in(std::string_view image);
/// The libraries that a shared library names for the loader.
std::vector<std::string> needed_libraries(const Elf& library);

}  // namespace hawk::gpu
