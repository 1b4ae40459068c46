#pragma once

#include <string>

#include "util/files.hpp"

namespace hawk::inline exec {

/// Returns this user's own folder in `parent`, and creates it if needed. Returns "" if the folder
/// cannot be created, or if another user could write to it.
std::string private_folder(const std::string& parent);

/// A folder for one operation, never used again. Its real path is safe in a shell, because some
/// compilers put their working and temporary folders into shell commands.
class WorkDir {
 public:
  /// Creates the folder under `preferred` if that is usable, and otherwise under /tmp or the like.
  /// Also removes the work folders that killed processes left there.
  explicit WorkDir(const std::string& preferred);
  WorkDir(const WorkDir&) = delete;
  WorkDir& operator=(const WorkDir&) = delete;
  ~WorkDir();

  const std::string& path() const { return path_; }

 private:
  bool create_in(const std::string& parent);

  std::string path_;
  Fd lock_;  // This lock tells other processes that the folder is still in use.
};

}  // namespace hawk::inline exec
