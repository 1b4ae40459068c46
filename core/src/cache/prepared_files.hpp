#pragma once

#include <optional>

#include "util/files.hpp"

namespace hawk {

/// The files that plugins have prepared. They can always be made again, so they take at most a
/// quarter of the cache, and last a day.
class PreparedFiles {
 public:
  PreparedFiles(const std::string& store_folder, std::uint64_t cache_bytes)
      : dir_(store_folder + "/prepared"), max_bytes_(cache_bytes / 4) {}

  std::string path(const std::string& name) const { return dir_ + "/" + name; }
  /// Moves a file in, in place of any whose name is the same up to its '-'. Empty if there is no
  /// room.
  std::optional<Stamp> keep(const std::string& file, const std::string& name) const;
  /// Removes old ones, and returns the size of the rest.
  std::uint64_t trim(std::uint64_t room = 0) const;
  std::uint64_t bytes() const;
  void clear() const { remove_tree(dir_); }

 private:
  std::string dir_;
  std::uint64_t max_bytes_;
};

}  // namespace hawk
