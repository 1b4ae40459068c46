#include "util/file_system.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace hawk {
namespace {

class RealFileSystem : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) const override {
    const auto found = status_of(path);
    if (!found) return std::nullopt;
    const auto stamp = Stamp::of(*found);
    const auto type = S_ISREG(found->st_mode)   ? FileStatus::regular
                      : S_ISDIR(found->st_mode) ? FileStatus::folder
                                                : FileStatus::other;
    return FileStatus{type, stamp, stamp.is_settled()};
  }

  bool is_absent(const std::string& path) const override {
    struct stat link;
    return ::lstat(path.c_str(), &link) != 0 && errno == ENOENT;
  }

  bool is_executable(const std::string& path) const override {
    return ::access(path.c_str(), X_OK) == 0;
  }

  std::string link_text(const std::string& path) const override { return hawk::link_text(path); }
  std::string real_path(const std::string& path) const override { return hawk::real_path(path); }
  Strings list(const std::string& folder) const override { return list_folder(folder); }

  std::string read(const std::string& path, std::uint64_t max_bytes,
                   std::string_view what) const override {
    return read_file(path, max_bytes, what);
  }

  bool read_unchanged(const std::string& path, const Stamp& stamp,
                      const std::function<void(std::string_view)>& consume) const override {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat after;
    return file && read_blocks(file.get(), consume) && ::fstat(file.get(), &after) == 0 &&
           Stamp::of(after) == stamp;
  }
};

}  // namespace

// The object is never destroyed, because a program may start a build while it exits.
const FileSystem& FileSystem::real() {
  static const auto* const files = new RealFileSystem;
  return *files;
}

}  // namespace hawk
