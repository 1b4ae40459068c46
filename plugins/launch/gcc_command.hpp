// The command line of gcc, clang and hipcc.
#pragma once

#include "plugins/launch/command_line.hpp"

namespace hawk::plugin {

/// The variables that steer gcc, clang and their linkers, beyond HAWK_GCC_VARIABLES.
#define HAWK_DRIVER_VARIABLES                                                             \
  "OBJC_INCLUDE_PATH", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "GCC_COMPARE_DEBUG", \
      "GCC_ROOT", "BINUTILS_ROOT", "GNUTARGET", "LDEMULATION", "CCC_OVERRIDE_OPTIONS",    \
      "CC_PRINT_OPTIONS", "CC_PRINT_HEADERS", "CLANG_NO_DEFAULT_CONFIG"

/// It takes the words of each @FILE in its place. Throws if one cannot be read.
CommandLine parse_gcc_command(const Strings& argv, const WordReader& read);
Reading read_gcc_command(const Launch& launch, const CommandLine& command, bool is_movable = false);
/// Whether the program is gcc itself, and not clang or a script under its name.
bool is_gcc_program(const std::string& path);
/// Whether every option is an input or a plain flag, and no variable adds others.
bool has_only_plain_options(const CommandLine& command);

/// Why a command with this flag is passed through, or "".
std::string why_pass_through(std::string_view flag);
/// What a result of these flags rests on, as in hawk_reading.uses.
std::uint32_t uses_of_flag(std::string_view flag);
/// Whether the flag is known to leave a compile a function of its preprocessed text and the places
/// of its tokens, and to write no file beside the object but a depfile.
bool is_plain_flag(std::string_view flag);
bool is_debug_flag(std::string_view flag);
/// Whether a variable is set that gives the driver more to do than its command line shows.
bool has_hidden_options();

}  // namespace hawk::plugin
