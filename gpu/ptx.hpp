// Just enough of PTX to tell what a module holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hawk::gpu {

/// The word after the first such directive, such as "sm_90a" for ".target". Empty if there is none.
std::string_view ptx_directive(std::string_view ptx, std::string_view directive);
/// The first word outside comments.
std::string_view ptx_first_word(std::string_view ptx);
/// The ISA version as major * 10 + minor.
std::optional<int> ptx_version(std::string_view ptx);
/// The symbols of the kernels that it defines.
std::vector<std::string_view> ptx_entries(std::string_view ptx);
/// The symbol that the pointer variable `name` is set to. Empty if there is none.
std::string_view ptx_pointee(std::string_view ptx, const std::string& name);
/// The bytes of each of a kernel's parameters. Empty if one is of a type that hawk does not know.
std::optional<std::vector<std::size_t>> ptx_parameters(std::string_view ptx,
                                                       std::string_view symbol);
/// The text at the start of a variable that is given as bytes.
std::string ptx_text_variable(std::string_view ptx, std::string_view name);
/// Without comments and spare white space, as in a fatbin. Lines keep their numbers.
std::string strip_ptx(std::string_view ptx);

}  // namespace hawk::gpu
