#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "util/files.hpp"

namespace hawk {

/// A failure of the cache, which never fails a build.
struct StoreError : std::runtime_error {
  explicit StoreError(const std::string& message, bool is_damage = false)
      : std::runtime_error(message), damaged(is_damage) {}
  bool damaged;  ///< The store's own structure is broken.
};

/// Tries to lock or unlock a range for this open file, and not for its process. `type` is fcntl's.
bool set_lock(int fd, short type, std::int64_t start, std::int64_t length = 1);

/// A lock on one byte of a file, held by the kernel, so it goes when its holder dies. It keeps
/// out other threads as well as other processes.
class FileLock {
 public:
  enum class Mode { exclusive, shared };

  /// Holds nothing.
  FileLock() = default;
  FileLock(FileLock&&) = default;
  FileLock& operator=(FileLock&&) = default;
  ~FileLock();

  /// Empty if it is still taken after `patience`. Throws StoreError if locks do not work there.
  static std::optional<FileLock> acquire(const std::string& path, std::int64_t byte, Mode mode,
                                         std::chrono::milliseconds patience);

 private:
  Fd file_;
};

}  // namespace hawk
