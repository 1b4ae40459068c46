#pragma once

#include <unordered_map>

#include "cache/cache.hpp"
#include "cache/record.hpp"

namespace hawk {

/// The file system at one moment: each path is looked at once. For one thread.
class FileView {
 public:
  explicit FileView(Cache& cache) : cache_(cache) { files_.reserve(1024); }

  /// Whether `path` is still as `input` found it.
  bool matches(const Input& input, const std::string& path);
  /// A file's content, or a folder's names. Empty if it cannot be read or will not hold still.
  const Digest& digest(const std::string& path);
  /// The input for what a tool saw, or nothing if the path has changed since.
  std::optional<Input> confirm(const std::string& path, const Observations::Sighting& sighting);
  /// For an absent path: its folder's stamp, if that can vouch for the absence.
  std::optional<Stamp> witness_of_absence(const std::string& path);
  const Stamp& stamp(const std::string& path) { return look(path).stamp; }
  /// Empty if the file could yet change and keep it.
  std::optional<Stamp> settled_stamp(const std::string& path);
  bool exists(const std::string& path) { return look(path).exists; }
  bool is_folder(const std::string& path) { return look(path).is_folder; }

 private:
  struct File {
    bool exists = false, is_folder = false, is_regular = false;
    bool is_settled = false;  // Judged before the content is read.
    Stamp stamp;
    std::optional<Digest> digest;
  };

  File& look(const std::string& path);
  Digest compute_digest(const std::string& path, const File& file);

  Cache& cache_;
  std::unordered_map<std::string, File> files_;
};

}  // namespace hawk
