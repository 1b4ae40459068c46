#pragma once

#include <optional>

#include "util/files.hpp"

namespace hawk::pch {

/// The files that plugins have prepared. They can always be made again, so they take at most half
/// of the cache, and go after a week without use.
class PreparedFiles {
 public:
  PreparedFiles(const std::string& store_folder, std::uint64_t cache_bytes)
      : dir_(store_folder + "/prepared"), max_bytes_(cache_bytes / 2) {}

  /// Moves `file` into the folder, replacing any file whose name matches `name` up to the '-'.
  /// Returns what tells this version of it from any other, or nullopt if there is no room.
  std::optional<std::string> keep(const std::string& file, const std::string& name) const;
  /// The file's path, or "" unless it is still that version.
  std::string find(const std::string& name, const std::string& version) const;
  /// Delays the removal of a file that `find` gave.
  static void note_use(const std::string& file);
  /// Whether a file of this size fits, once those that may go have gone.
  bool has_room(std::uint64_t size) const;
  /// Removes unused files, and returns the total size of those that remain.
  std::uint64_t trim(std::uint64_t room = 0) const;
  std::uint64_t bytes() const;
  void clear() const { remove_tree(dir_); }

 private:
  std::string path(const std::string& name) const { return dir_ + "/" + name; }

  std::string dir_;
  std::uint64_t max_bytes_;
};

}  // namespace hawk::pch
