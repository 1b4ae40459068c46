// Support for g++ and compatible compilers, both for host kernels and as nvcc's host compiler.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The variables that steer gcc and its linker.
#define HAWK_GCC_VARIABLES                                                                         \
  "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "COMPILER_PATH", \
      "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH"

inline constexpr hawk_output object_output = {sizeof(hawk_output), "object", "o",
                                              HAWK_OUTPUT_LINKABLE};
inline constexpr hawk_output shared_output = {sizeof(hawk_output), "shared", "so",
                                              HAWK_OUTPUT_LINKED};
inline constexpr hawk_output executable_output = {sizeof(hawk_output), "executable", "exe",
                                                  HAWK_OUTPUT_LINKED};

inline constexpr const char* object_extensions[] = {".o", ".a", nullptr};

struct HostCompiler {
  std::string version;  ///< Such as "g++ 12.2.0".
  std::string root;     ///< Its install prefix.
  /// The driver, assembler and linker. The others are recorded when it is queried.
  Strings files;
};

HostCompiler identify_host_compiler(const Host& host, const std::string& path);

/// Whether the toolchain's host compiler is gcc itself.
inline bool is_gcc(const Host& host) {
  return host.version().starts_with("g++ ") || holds(host.version(), " g++ ");
}

/// The CPU, features and cache sizes that flags such as -march=native mean on this machine.
std::string expand_native(const Host& host, const std::string& compiler, const Strings& flags);
/// Adds the result of expand_native to the key, if any of the user's flags means "native".
void key_native_flags(const Host& host, const std::string& compiler, const Strings& user_flags);

/// Returns the word that follows `marker` in `text`, or "" if there is no such marker.
std::string word_after(std::string_view text, std::string_view marker);
/// Throws a toolchain error about a setting that names a program which is not there.
[[noreturn]] void refuse_missing_program(const std::string& setting, const std::string& name);

}  // namespace hawk::plugin
