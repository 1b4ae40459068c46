// Parses just enough PTX to tell what a module holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hawk::gpu {

/// Returns the word after the first use of `directive`, such as "sm_90a" for ".target". Returns ""
/// if there is none.
std::string_view ptx_directive(std::string_view ptx, std::string_view directive);
/// The first word outside comments.
std::string_view ptx_first_word(std::string_view ptx);
/// The ISA version as major * 10 + minor.
std::optional<int> ptx_version(std::string_view ptx);
/// Returns the symbols of the kernels that the module defines.
std::vector<std::string_view> ptx_entries(std::string_view ptx);
/// Returns the symbol and the length of the text of each kernel that has a body.
std::vector<std::pair<std::string_view, std::size_t>> ptx_entry_lengths(std::string_view ptx);
/// Returns the symbols of the variables that the module defines in global and constant memory.
std::vector<std::string> ptx_variables(std::string_view ptx);
/// Returns the symbol that the pointer variable `name` points at, or "" if there is none.
std::string_view ptx_pointee(std::string_view ptx, const std::string& name);
/// Returns the size in bytes of each of a kernel's parameters, or nullopt if hawk does not know the
/// type of one.
std::optional<std::vector<std::size_t>> ptx_parameters(std::string_view ptx,
                                                       std::string_view symbol);
/// Returns the NUL-terminated text at the start of a variable whose initialiser is a list of bytes.
std::string ptx_text_variable(std::string_view ptx, std::string_view name);
/// Removes comments and extra white space, as in a fatbin's PTX. Lines keep their numbers.
std::string strip_ptx(std::string_view ptx);

}  // namespace hawk::gpu
