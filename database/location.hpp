#pragma once

#include <string>

#include "util/system_view.hpp"

namespace hawk::inline database {

/// Where the cache really is.
struct CacheLocation {
  std::string dir;  ///< This is empty if no usable folder was found.
  std::string file_system{};
  std::string problem{};   ///< This says why `dir` is not the requested folder, and what to do.
  bool is_remote = false;  ///< The folder that was asked for is on a network file system.
};

/// Returns "" if neither XDG_CACHE_HOME nor HOME is an absolute path.
std::string default_cache_dir(const SystemView& system);
/// Chooses `wanted`, or the default folder if `wanted` is empty. If that folder is unusable,
/// chooses a private folder on this machine.
CacheLocation locate_cache(std::string wanted, const SystemView& system);

}  // namespace hawk::inline database
