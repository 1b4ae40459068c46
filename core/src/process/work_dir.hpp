#pragma once

#include <string>

#include "util/files.hpp"

namespace hawk {

/// This user's own folder in `parent`, made if need be. Empty if it cannot be made, or if somebody
/// else could write to it.
std::string private_folder(const std::string& parent);

/// A folder for one operation, never used again. Its real path is safe in a shell, because some
/// compilers put their working and temporary folders into shell commands.
class WorkDir {
 public:
  /// Makes it under `preferred` if that is fit, else under a usual place. Removes any that a killed
  /// process left there.
  explicit WorkDir(const std::string& preferred);
  WorkDir(const WorkDir&) = delete;
  WorkDir& operator=(const WorkDir&) = delete;
  ~WorkDir();

  const std::string& path() const { return path_; }

 private:
  bool create_in(const std::string& parent);

  std::string path_;
  Fd lock_;  // Tells sweepers that the owner lives.
};

}  // namespace hawk
