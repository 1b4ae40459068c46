#pragma once

#include <optional>

#include "util/files.hpp"

namespace hawk::pch {

/// The files that plugins have prepared. They can always be made again, so they take at most a
/// quarter of the cache, and last a day.
class PreparedFiles {
 public:
  PreparedFiles(const std::string& store_folder, std::uint64_t cache_bytes)
      : dir_(store_folder + "/prepared"), max_bytes_(cache_bytes / 4) {}

  std::string path(const std::string& name) const { return dir_ + "/" + name; }
  /// Moves `file` into the folder, replacing any file whose name matches `name` up to the '-'.
  /// Returns nullopt if there is no room.
  std::optional<Stamp> keep(const std::string& file, const std::string& name) const;
  /// Removes old files, and returns the total size of those that remain.
  std::uint64_t trim(std::uint64_t room = 0) const;
  std::uint64_t bytes() const;
  void clear() const { remove_tree(dir_); }

 private:
  std::string dir_;
  std::uint64_t max_bytes_;
};

}  // namespace hawk::pch
