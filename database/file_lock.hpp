#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "util/files.hpp"

namespace hawk::inline database {

/// A failure of the cache, which never fails a build.
struct StoreError : std::runtime_error {
  explicit StoreError(const std::string& message, bool is_damage = false)
      : std::runtime_error(message), damaged(is_damage) {}
  bool damaged;  ///< The store's own structure is broken.
};

/// Tries to lock or unlock a byte range. The lock belongs to the open file description, not to the
/// process. `type` is F_RDLCK, F_WRLCK or F_UNLCK.
bool set_lock(int fd, short type, std::int64_t start, std::int64_t length = 1);

/// A lock on one byte of a file. The kernel releases it when its holder dies. It excludes other
/// threads as well as other processes.
class FileLock {
 public:
  enum class Mode { exclusive, shared };

  /// Holds nothing.
  FileLock() = default;
  FileLock(FileLock&&) = default;
  FileLock& operator=(FileLock&&) = default;
  ~FileLock();

  /// Returns nullopt if the lock is still taken after `patience`. Throws StoreError if the file
  /// cannot be locked at all.
  static std::optional<FileLock> acquire(const std::string& path, std::int64_t byte, Mode mode,
                                         std::chrono::milliseconds patience);

 private:
  Fd file_;
};

}  // namespace hawk::inline database
