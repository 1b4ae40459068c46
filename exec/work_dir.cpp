#include "exec/work_dir.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <ctime>

#include "hawk/error.hpp"
#include "util/machine.hpp"
#include "util/sha256.hpp"

namespace hawk::inline exec {
namespace {

Fd lock_folder(const std::string& path) {
  Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : Fd();
}

// Removes abandoned work folders. Another machine's locks on a shared folder are not visible here,
// so that machine's folders are removed only when they are a week old.
void sweep(const std::string& parent, const std::string& own_prefix) {
  constexpr int week = 7 * 86400;
  for (const auto& name : list_folder(parent)) {
    if (!name.starts_with("work-")) continue;
    const auto path = absolute_path(name, parent);
    if (!name.starts_with(own_prefix)) {
      const auto status = status_of(path);
      if (!status || status->st_mtime + week > ::time(nullptr)) continue;
    }
    if (const Fd lock = lock_folder(path)) remove_tree(path);
  }
}

}  // namespace

std::string private_folder(const std::string& parent) {
  auto path = parent + "/hawk-" + std::to_string(::geteuid());
  ::mkdir(path.c_str(), 0700);
  struct stat status;
  const bool is_ours = ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                       status.st_uid == ::geteuid() && (status.st_mode & 022) == 0;
  return is_ours ? path : "";
}

WorkDir::WorkDir(const std::string& preferred) {
  for (const auto& parent : Strings{preferred, "/tmp", "/var/tmp", "/dev/shm"}) {
    const auto real = real_path(parent);
    if (!real.empty() && is_shell_safe(real) && !holds(real, ":") && !holds(real, "=") &&
        create_in(private_folder(real)))
      return;
  }
  throw Error(ErrorKind::input,
              "cannot make a work folder in /tmp or the like: " + last_error() +
                  "; set temp_dir to a writable folder whose path has only letters and digits");
}

bool WorkDir::create_in(const std::string& parent) {
  if (parent.empty()) return false;
  const auto prefix = "work-" + hex(sha256(boot_identity()).substr(0, 4)) + "-";
  sweep(parent, prefix);
  // Another process's sweep can remove the new folder before it is locked, so retry.
  for (int attempt = 0; attempt < 100; ++attempt) {
    path_ = absolute_path(prefix + "XXXXXX", parent);
    if (!::mkdtemp(path_.data())) return false;
    errno = 0;
    lock_ = lock_folder(path_);
    const bool has_no_locks = !lock_ && errno != EWOULDBLOCK && errno != ENOENT;
    if ((lock_ || has_no_locks) && status_of(path_)) return true;
  }
  return false;
}

WorkDir::~WorkDir() {
  remove_tree(path_);
}

}  // namespace hawk::inline exec
