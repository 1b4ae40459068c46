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

/// What somebody wants to know of a path.
enum class Look { status, listing, links };

/// While it lives, it is told of each path before this thread looks at it through this header.
class [[nodiscard]] Onlooker {
 public:
  using Function = std::function<void(const std::string& path, Look look)>;

  explicit Onlooker(Function function);
  Onlooker(const Onlooker&) = delete;
  Onlooker& operator=(const Onlooker&) = delete;
  ~Onlooker();

 private:
  Function function_;
  const Function* outer_;
};

/// A regular file's bytes, read only as they are used. The file must not shrink meanwhile.
class MappedFile {
 public:
  /// Throws an input error that calls it `what`.
  MappedFile(const std::string& path, std::string_view what);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// Follows links. Empty if there is nothing there.
std::optional<struct stat> status_of(const std::string& path);
/// Hands the rest of a file to `consume` in blocks. False if a read failed.
bool read_blocks(int fd, const std::function<void(std::string_view)>& consume);
/// Reads a regular file of at most `max_bytes`, or throws an input error that calls it `what`.
std::string read_file(const std::string& path, std::uint64_t max_bytes, std::string_view what);
/// Up to the first 16 KiB of a file, which may be the kernel's. Empty if it cannot be read.
std::string read_start(const std::string& path);
/// Replaces a file's content, or throws an input error.
void write_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);
/// The same, except that a regular file is replaced whole or not at all.
void replace_file(const std::string& path, std::initializer_list<std::string_view> pieces);
/// The same for pieces that `produce` hands over one at a time. It may throw.
using PieceWriter = std::function<void(std::string_view)>;
void replace_file(const std::string& path, const std::function<void(const PieceWriter&)>& produce);
/// The names in a folder, sorted. Empty if it cannot be read.
Strings list_folder(const std::string& path);
/// Removes a file or a tree as far as it can. Never follows a link.
void remove_tree(const std::string& path);
/// Makes a folder and its parents. False, with errno set, if it cannot.
bool make_folders(const std::string& path);

/// `path` as seen from the absolute folder `base`, without `.` parts. `..` stays, as links decide
/// what it means.
std::string absolute_path(std::string_view path, std::string_view base);
/// With every link resolved. Empty if there is nothing there.
std::string real_path(const std::string& path);
std::string parent_of(std::string_view path);
std::string name_of(std::string_view path);
/// Whether a name is like libx.so or libx.so.1.
bool is_shared_library(std::string_view name);
/// The rest of `path` if it is `dir` or lies in it, judged by the text alone.
std::optional<std::string_view> path_below(std::string_view path, std::string_view dir);
/// Whether `path` starts from `dir`, and no `..` leads out of it.
bool stays_in(std::string_view path, std::string_view dir);
/// `path` relative to `dir` if it lies in it, else unchanged.
std::string display_path(std::string_view path, std::string_view dir);

/// The text of errno.
std::string last_error();

}  // namespace hawk
