// Inspects and checks the flags that the user passes to a compiler.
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
/// Removes the -x flags for a link, where they would make the compiler treat objects as sources.
Strings without_language(const Strings& flags);

/// Throws if `setting` holds one of the `owned` flags, which only hawk may pass. The error tells
/// the user to use `instead`.
void refuse_flags(const Strings& flags, const std::string& setting, const Strings& owned,
                  const std::string& instead);
/// Refuses the flags in `<plugin>.flags` and `<plugin>.link_flags` that name an output, write a
/// further file, or name an arch and have not been turned into the setting.
void check_flags(const Host& host, const std::string& plugin, const Strings& arch_flags,
                 const std::string& arch_setting);

/// Whether the output will name source files, which must then be where a debugger can find them.
bool wants_debug_info(const Strings& flags);
/// Returns the flags such as -mtune=native, even from inside -Xcompiler. A response file might hold
/// one, so it counts as -march=native.
Strings native_flags(const Strings& flags);

/// Writes words to a file in the work folder in the quoting that gcc and clang read.
void write_response_file(const Host& host, const std::string& name, const Strings& words);

}  // namespace hawk::plugin
