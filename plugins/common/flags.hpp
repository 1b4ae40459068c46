// The user's own flags.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Whether the word is this flag, alone or with "=VALUE".
bool is_flag(std::string_view word, std::string_view name);
/// The values of a flag of NVIDIA's compilers, which takes one or two dashes, and then "=" or a
/// space.
Strings values_of(const Strings& flags, std::string_view name);
/// The value of the last -x, or nothing.
std::string language_of(const Strings& flags);
/// For a link, where -x would make sources of the objects.
Strings without_language(const Strings& flags);

/// Throws if a flag of `setting` is one of `owned`, which `instead` chooses.
void refuse_flags(const Strings& flags, const std::string& setting, const Strings& owned,
                  const std::string& instead);
/// Checks `<plugin>.flags` and `<plugin>.link_flags` for arch and output flags, and warns of -O.
void check_flags(const Host& host, const std::string& plugin, const Strings& arch_flags,
                 const std::string& arch_setting);

/// Whether the output will name source files, which must then be where a debugger can find them.
bool wants_debug_info(const Strings& flags);
/// Those such as -mtune=native, even inside -Xcompiler. A file of flags may hide one, so counts
/// too.
Strings native_flags(const Strings& flags);

/// Writes words to a file in the work folder in the quoting that gcc and clang read.
void write_response_file(const Host& host, const std::string& name, const Strings& words);

}  // namespace hawk::plugin
