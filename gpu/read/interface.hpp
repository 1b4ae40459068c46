// What a loader must know of one image: an ELF file for any machine, or PTX.
#pragma once

#include "gpu/kernels.hpp"

namespace hawk::gpu {

/// Of a GPU kernel. Empty if the image does not tell.
std::optional<ParameterSizes> parameter_sizes(std::string_view image, const std::string& symbol);
/// The text at the start of each of these variables, or nothing for one that is not there.
std::vector<std::string> text_variables(std::string_view image,
                                        const std::vector<std::string>& names);

}  // namespace hawk::gpu
