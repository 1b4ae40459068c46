#include <unistd.h>

#include "hawk/config.hpp"
#include "util/files.hpp"

namespace hawk::config {
namespace {

bool is_trusted(const struct stat& status) {
  return status.st_uid == ::geteuid() || status.st_uid == 0;
}

}  // namespace

std::optional<std::filesystem::path> find(const std::filesystem::path& dir,
                                          std::vector<Warning>& warnings) {
  for (auto folder = real_path(dir); !folder.empty(); folder = parent_of(folder)) {
    auto file = absolute_path(file_name, folder);
    struct stat link;
    if (::lstat(file.c_str(), &link) == 0) {
      // A dangling link is returned too, so that `read` reports it.
      if (is_trusted(link) && is_trusted(status_of(file).value_or(link))) return file;
      warnings.push_back({"project-untrusted", quote(file) + " is not used, because another user " +
                                                   "owns it; name it with --project to trust it"});
    }
    if (folder == "/" || status_of(folder + "/.git") || status_of(folder + "/.hg")) break;
  }
  return std::nullopt;
}

}  // namespace hawk::config
