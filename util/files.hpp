#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "util/text.hpp"

namespace hawk {

/// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// What `stat` says about a version of a file. The change time cannot be set back.
struct Stamp {
  std::uint64_t device = 0, inode = 0, size = 0, modified_ns = 0, changed_ns = 0;

  static Stamp of(const struct stat& status);
  /// Whether any later change is sure to give another stamp. Until the file system's clock has
  /// ticked, a second write would get the same times.
  bool is_settled() const;
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  bool operator==(const Stamp&) const = default;
};

/// The kind of information that a caller asks for about a path.
enum class Lookup { status, listing, links };

/// While an observer exists, its function is called before this thread looks up a path through this
/// header. Plugins use it to report their lookups to hawk. hawk's own planning uses a SystemView
/// instead.
class [[nodiscard]] FileAccessObserver {
 public:
  using Function = std::function<void(const std::string& path, Lookup look)>;

  explicit FileAccessObserver(Function function);
  FileAccessObserver(const FileAccessObserver&) = delete;
  FileAccessObserver& operator=(const FileAccessObserver&) = delete;
  ~FileAccessObserver();

 private:
  Function function_;
  const Function* outer_;
};

/// A regular file's bytes, read only as they are used. The file must not shrink meanwhile.
class MappedFile {
 public:
  /// On failure, throws an input error that describes the file as `what`.
  MappedFile(const std::string& path, std::string_view what);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Calls `stat`, which follows links. Returns nullopt if it fails.
std::optional<struct stat> status_of(const std::string& path);
/// Passes the rest of a file to `consume` in blocks. Returns false if a read failed.
bool read_blocks(int fd, const std::function<void(std::string_view)>& consume);
/// Reads a regular file of at most `max_bytes`. On failure, throws an input error that describes
/// the file as `what`.
std::string read_file(const std::string& path, std::uint64_t max_bytes, std::string_view what);
/// Returns up to the first 16 KiB of a file, or "" if it cannot be read. It works in /proc too.
std::string read_start(const std::string& path);
/// Whether there is a regular file with exactly these bytes. Throws if it cannot be read.
bool has_content(const std::string& path, std::string_view bytes);
/// Replaces a file's content, or throws an input error.
void write_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);
/// Writes the pieces as write_file would, but replaces a regular file atomically.
void replace_file(const std::string& path, std::initializer_list<std::string_view> pieces);
/// The next overload takes its pieces from `produce`, one at a time. `produce` may throw.
using PieceWriter = std::function<void(std::string_view)>;
void replace_file(const std::string& path, const std::function<void(const PieceWriter&)>& produce);
/// Returns the sorted names in a folder, or none if the folder cannot be read.
Strings list_folder(const std::string& path);
/// Removes a file or a tree as far as it can. Never follows a link.
void remove_tree(const std::string& path);
/// Makes a folder and its parents. On failure, returns false and sets errno.
bool make_folders(const std::string& path);

/// Resolves `path` against the absolute folder `base`, and drops `.` parts. It keeps `..`, whose
/// meaning depends on symbolic links.
std::string absolute_path(std::string_view path, std::string_view base);
/// Returns the absolute path of `rest` in a folder, with no change to either.
std::string path_under(const std::string& dir, std::string_view rest);
/// Returns the path with every link resolved, or "" if it does not exist.
std::string real_path(const std::string& path);
/// Returns a link's text, or "" if the path is no link.
std::string link_text(const std::string& path);
std::string parent_of(std::string_view path);
std::string name_of(std::string_view path);
/// Whether a name is like libx.so or libx.so.1.
bool is_shared_library(std::string_view name);
/// Returns the part of `path` after `dir`, if `path` is `dir` or lies in it. Only the text is
/// compared.
std::optional<std::string_view> path_below(std::string_view path, std::string_view dir);
/// Whether `path` starts from `dir`, and no `..` leads out of it.
bool stays_in(std::string_view path, std::string_view dir);
/// Returns `path` relative to `dir` if it lies in `dir`, and otherwise unchanged.
std::string display_path(std::string_view path, std::string_view dir);

/// Occupies any standard stream that is closed, with a descriptor that can be neither read nor
/// written. Otherwise the next file to be opened would receive what the program prints.
void reserve_standard_streams();

/// The text of errno.
std::string last_error();

}  // namespace hawk
