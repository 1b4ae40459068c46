#pragma once

#include <unordered_map>

#include "core/action/input_set.hpp"
#include "core/store/local_cache.hpp"
#include "util/system_view.hpp"

namespace hawk::inline core::inline action {

/// Tells whether inputs still hold. It goes by content, and reads none while a stamp is unchanged.
/// It looks at each path once, so it sees the file system at one moment. It is for one thread.
class InputChecker {
 public:
  /// The stamps that each answer rests on are noted in `view`, as evidence for a fast hit.
  InputChecker(LocalCache& cache, SystemView view) : system(std::move(view)), cache_(cache) {
    files_.reserve(1024);
  }

  /// Whether everything in the set holds.
  bool is_current(const InputSet& set, const Roots& roots);
  /// Whether `path` is still as `input` found it.
  bool matches(const Input& input, const std::string& path);
  /// What `twin` would be now, for each of the inputs that have one.
  std::map<const Input*, std::string> twins_now(const InputSet& set, const Roots& roots);
  /// The content of the first program on PATH, or library on LD_LIBRARY_PATH, with this name.
  Digest search(const std::string& variable, const std::string& name);
  /// The input for what a tool saw, or nothing if the path has changed since.
  std::optional<Input> confirm(const std::string& path, const FileAccess& access);

  /// A file's content, or a folder's names. Empty if it cannot be read or will not hold still.
  const Digest& digest(const std::string& path);
  /// For an absent path, its folder's stamp, if the path cannot appear without changing that.
  std::optional<Stamp> folder_stamp_proving_absence(const std::string& path);
  Stamp stamp(const std::string& path) { return look(path).status.value_or(FileStatus{}).stamp; }
  /// Empty if the file could yet change and keep its stamp. A write through a mapping may leave the
  /// stamp as it is. So a user's file that was read and found to be data never has one.
  std::optional<Stamp> settled_stamp(const std::string& path);
  bool exists(const std::string& path) { return look(path).status.has_value(); }
  bool is_folder(const std::string& path);

  /// It may be replaced between checks, so that several requests share their looks.
  SystemView system;

 private:
  struct File {
    std::optional<FileStatus> status;
    std::optional<Digest> digest;
    bool is_data = false;  // A tool read it, and it is neither source text nor a program.
  };

  File& look(const std::string& path);
  const Digest& digest_of_read(const std::string& path);
  Digest compute_digest(const std::string& path, const FileStatus& status);
  Digest hash_file(const std::string& path, const Stamp& stamp, std::uint64_t checksum,
                   bool* holds_data = nullptr) const;

  LocalCache& cache_;
  std::unordered_map<std::string, File> files_;
};

}  // namespace hawk::inline core::inline action
