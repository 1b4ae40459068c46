// What a loader must know of one image: an ELF file for any machine, or PTX.
#pragma once

#include "gpu/kernels.hpp"

namespace hawk::gpu {

/// Returns the sizes of a GPU kernel's parameters, or nullopt if the image does not record them.
std::optional<ParameterSizes> parameter_sizes(std::string_view image, const std::string& symbol);
/// The text at the start of each of these variables, or nothing for one that is not there.
std::vector<std::string> text_variables(std::string_view image,
                                        const std::vector<std::string>& names);

}  // namespace hawk::gpu
