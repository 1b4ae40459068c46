#pragma once

#include <string>

#include "support/environment.hpp"

namespace hawk {

/// Where the cache really is.
struct CacheLocation {
  std::string dir;  ///< Empty if there is no fit place.
  std::string file_system{};
  std::string problem{};   ///< Why it is not the folder that was asked for, and the mend.
  bool is_remote = false;  ///< The folder that was asked for is on a network file system.
};

/// Empty if the user has no home.
std::string default_cache_dir(const Environment& environment);
/// Chooses `wanted`, or the default if that is empty, or else a private folder on this machine.
CacheLocation locate_cache(std::string wanted, const Environment& environment);

}  // namespace hawk
