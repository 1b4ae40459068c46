// Finding NVRTC and its headers in toolkit, pip and conda layouts.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvrtc {

/// The real path of the library. Throws a toolchain error that says where it was looked for.
std::string find_library(const Host& host);

/// Where the rest of its toolkit's libraries are.
Strings library_folders(const std::string& library);

/// What lies around one library.
struct Installation {
  std::string root;
  std::string builtins;  ///< The library that NVRTC loads by itself.
  Strings include_dirs;
  std::string header_trouble;  ///< Why there are no include folders.
};

/// `version` is the library's, such as "13.0".
Installation find_installation(const std::string& library, const std::string& version);

}  // namespace hawk::plugin::nvrtc
