#include "database/file_lock.hpp"

#include <fcntl.h>

#include <thread>

namespace hawk::inline database {

bool set_lock(int fd, short type, std::int64_t start, std::int64_t length) {
  struct flock range{};
  range.l_type = type;
  range.l_start = start;
  range.l_len = length;
  return ::fcntl(fd, F_OFD_SETLK, &range) == 0;
}

FileLock::~FileLock() {
  // Closing is not enough: a forked child may share the descriptor.
  if (file_) set_lock(file_.get(), F_UNLCK, 0, 0);
}

std::optional<FileLock> FileLock::acquire(const std::string& path, std::int64_t byte, Mode mode,
                                          std::chrono::milliseconds patience) {
  const bool shared = mode == Mode::shared;
  FileLock lock;
  lock.file_ = Fd(::open(path.c_str(), (shared ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC, 0666));
  if (!lock.file_) throw StoreError(last_error());
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!set_lock(lock.file_.get(), shared ? F_RDLCK : F_WRLCK, byte)) {
    if (errno != EAGAIN && errno != EACCES) throw StoreError("locking failed: " + last_error());
    if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return lock;
}

}  // namespace hawk::inline database
