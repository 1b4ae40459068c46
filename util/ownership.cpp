#include "util/ownership.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "util/files.hpp"

namespace hawk {
namespace {

// The folder may be another user's, who could have put a link in the file's place.
Fd open_own(const std::string& path) {
  return Fd(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

void give_to_folder_owner(const std::string& path) {
  const auto folder = ::geteuid() == 0 ? status_of(parent_of(path)) : std::nullopt;
  if (!folder || folder->st_uid == 0) return;
  std::ignore = ::fchown(open_own(path).get(), folder->st_uid, folder->st_gid);
}

bool make_shared_folder(const std::string& path) {
  if (status_of(path)) return true;
  if (!make_shared_folder(parent_of(path)) || !make_folders(path)) return false;
  give_to_folder_owner(path);
  return true;
}

bool copy_access(const std::string& model, const std::string& path) {
  const auto wanted = status_of(model), own = status_of(path);
  // With the permissions of a stray file in its place, a folder could not be entered.
  if (!wanted || !own || (wanted->st_mode & S_IFMT) != (own->st_mode & S_IFMT)) return false;
  const Fd file = open_own(path);
  ::fchmod(file.get(), wanted->st_mode & (S_ISDIR(wanted->st_mode) ? 03777 : 0666));
  if (::fchown(file.get(), wanted->st_uid, wanted->st_gid) != 0) {
    std::ignore = ::fchown(file.get(), -1, wanted->st_gid);
  }
  return true;
}

}  // namespace hawk
