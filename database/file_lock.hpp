#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "database/store_error.hpp"
#include "util/files.hpp"

namespace hawk::inline database {

/// Tries to lock or unlock a byte range. The lock belongs to the open file description, not to the
/// process. `type` is F_RDLCK, F_WRLCK or F_UNLCK.
bool set_lock(int fd, short type, std::int64_t start, std::int64_t length = 1);

/// Whoever has a lock.
struct LockHolder {
  pid_t pid = 0;  ///< This is 0 if the holder does not say, as older versions of hawk do not.
  std::chrono::milliseconds silence{};  ///< The time since its last heartbeat.

  /// Whether it is stopped, or has died and left the lock to a child that it forked.
  bool is_stalled() const { return silence > std::chrono::milliseconds(2500); }
  /// "process 123", or "another process".
  std::string name() const;
};

/// An exclusive lock on one byte of a file. The kernel releases it when its holder dies. It
/// excludes other threads as well as other processes, and tells them who has it and whether that
/// still runs.
class FileLock {
 public:
  /// It is called about once a millisecond while the lock is taken. False ends the wait.
  using KeepWaiting = std::function<bool(const LockHolder&, std::chrono::milliseconds waited)>;

  /// Holds nothing.
  FileLock() = default;
  FileLock(FileLock&&) = default;
  FileLock& operator=(FileLock other) noexcept;
  ~FileLock();

  /// Returns nullopt if `keep_waiting` gives up. Throws StoreError if the file cannot be locked at
  /// all. Bytes that are locked at the same time must be 2^32 apart.
  static std::optional<FileLock> acquire(const std::string& path, std::int64_t byte,
                                         const KeepWaiting& keep_waiting);
  /// The locked file.
  int fd() const { return file_.get(); }

 private:
  Fd file_;
  std::jthread heartbeat_;
};

}  // namespace hawk::inline database
