// One libnvrtc that the program has loaded.
#pragma once

#include <link.h>

#include <array>
#include <mutex>

#include "hawk/ext.hpp"

namespace hawk::jit_libraries {

// These come from nvrtc.h, so that hawk builds without that header.
using ProgramHandle = struct OpaqueProgram*;
inline constexpr int nvrtc_success = 0, nvrtc_compile_error = 6, nvrtc_no_pch_attempted = 13;

/// For each of these, NVRTC has nvrtcGet<OUTPUT>Size and nvrtcGet<OUTPUT>.
inline constexpr std::array nvrtc_outputs = {"ProgramLog", "PTX",     "CUBIN", "LTOIR",
                                             "NVVM",       "OptiXIR", "TileIR"};

class NvrtcLibrary {
 public:
  /// It keeps the library loaded.
  explicit NvrtcLibrary(const link_map& loaded);

  /// What the cache needs to know of it.
  struct Identity {
    std::string why_uncached;  ///< Empty if its compiles can be cached.
    std::vector<Fact> facts;
  };
  /// The first call starts the watch, and hashes the library unless the cache knows its digest.
  const Identity& identity(InputChecker& files);

  bool has(const std::string& function) const { return find(function) != nullptr; }
  template <class... Arguments>
  int call(const std::string& function, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(find(function))(arguments...);
  }

  const link_map& map;

 private:
  void* find(const std::string& function) const;
  Identity identify(InputChecker& files) const;

  const std::string path_;
  const std::optional<struct stat> status_at_load_;
  void* const handle_;
  std::mutex mutex_;
  std::optional<Identity> identity_;
};

}  // namespace hawk::jit_libraries
