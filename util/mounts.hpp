#pragma once

#include <string>

namespace hawk {

struct FileSystemType {
  const char* name;
  bool is_remote;  ///< Other machines may use it too, and cannot see our locks or memory maps.
};

/// Returns the type of the file system that holds a path. The path must exist.
FileSystemType file_system_of(const std::string& existing);

}  // namespace hawk
