// nvrtcCompileProgram, through the cache.
#pragma once

#include "modules/jit_libraries/nvrtc_library.hpp"

namespace hawk::jit_libraries {

/// What a program has told NVRTC.
struct NvrtcProgram {
  NvrtcLibrary& library;
  ProgramHandle handle;
  std::string source{}, name{};
  std::vector<std::pair<std::string, std::string>> headers{};  ///< Each has a name and a text.
  Strings name_expressions{}, options{};
  /// If there is one, it answers in the place of NVRTC's own program. It has
  /// the outputs by their names, and the lowered names by "=" and their expressions.
  std::optional<std::map<std::string, std::string>> cached{};
  bool has_compiled_since_hit = false;  ///< It was asked something that only NVRTC knows.

  /// Returns NVRTC's status. It never throws, as any fault only leaves the cache out.
  int compile() noexcept;
  /// Has NVRTC itself compile it.
  int compile_uncached();
};

}  // namespace hawk::jit_libraries
