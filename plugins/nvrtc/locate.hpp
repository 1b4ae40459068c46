// Finding NVRTC and its headers in toolkit, pip and conda layouts.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvrtc {

/// The real path of the library. Throws a toolchain error that says where it was looked for.
std::string find_library(const Host& host);

/// Returns the folders that hold the other libraries of this libnvrtc's toolkit.
Strings library_folders(const std::string& library);

/// The files that are installed with one libnvrtc.
struct Installation {
  std::string root;
  std::string builtins;  ///< The library that NVRTC loads by itself.
  Strings include_dirs;
  std::string header_trouble;  ///< Why there are no include folders.
};

/// `version` is the library's, such as "13.0".
Installation find_installation(const std::string& library, const std::string& version);

}  // namespace hawk::plugin::nvrtc
