// The user's own flags.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Throws if a flag of `setting` is one of `owned`, which `instead` chooses.
void refuse_flags(const Strings& flags, const std::string& setting, const Strings& owned,
                  const std::string& instead);
/// Checks `<plugin>.flags` and `<plugin>.link_flags` for arch and output flags.
void check_flags(const Host& host, const std::string& plugin, const Strings& arch_flags,
                 const std::string& arch_setting);

/// The flags with their relative paths taken from `project_dir`, since tools run elsewhere.
Strings anchor_paths(const Host& host, Strings flags, const std::string& project_dir);
/// Whether the output will name source files, which must then be where a debugger can find them.
bool wants_debug_info(const Strings& flags);
/// Those such as -mtune=native, even inside -Xcompiler. A file of flags may hide one, so counts
/// too.
Strings native_flags(const Strings& flags);

/// Writes words to a file in the work folder in the quoting that gcc and clang read.
void write_response_file(const Host& host, const std::string& name, const Strings& words);

}  // namespace hawk::plugin
