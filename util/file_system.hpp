// The file system behind an interface, so that a unit test can stand in for it.
#pragma once

#include "util/files.hpp"

namespace hawk {

/// What is at a path, after following links.
struct FileStatus {
  enum Type : std::uint8_t { regular, folder, other };

  Type type = other;
  Stamp stamp{};
  bool is_settled = false;  ///< If true, any later change is sure to give another stamp.
};

/// Read-only access to files. All methods are thread-safe.
class FileSystem {
 public:
  FileSystem() = default;
  FileSystem(const FileSystem&) = delete;
  FileSystem& operator=(const FileSystem&) = delete;
  virtual ~FileSystem() = default;

  /// Returns this machine's real file system.
  static const FileSystem& real();

  /// Follows links. If that fails, returns nullopt and sets errno.
  virtual std::optional<FileStatus> status(const std::string& path) const = 0;
  /// Whether there is nothing at the path, not even a dangling link.
  virtual bool is_absent(const std::string& path) const = 0;
  virtual bool is_executable(const std::string& path) const = 0;
  /// A link's text, or "" if the path is no link.
  virtual std::string link_text(const std::string& path) const = 0;
  /// These three behave like real_path, list_folder and read_file in util/files.hpp.
  virtual std::string real_path(const std::string& path) const = 0;
  virtual Strings list(const std::string& folder) const = 0;
  virtual std::string read(const std::string& path, std::uint64_t max_bytes,
                           std::string_view what) const = 0;
  /// Passes a file to `consume` in blocks. Returns true only if the whole file was read and still
  /// had this stamp at the end.
  virtual bool read_unchanged(const std::string& path, const Stamp& stamp,
                              const std::function<void(std::string_view)>& consume) const = 0;
};

}  // namespace hawk
