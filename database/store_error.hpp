#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

namespace hawk::inline database {

/// A failure of the cache, which never fails a build.
struct StoreError : std::runtime_error {
  enum Cause : std::uint8_t {
    other,
    damaged,  ///< The store's own structure is broken.
    full,     ///< The disk or the quota has no room.
    busy,     ///< Another process has the writer's lock.
  };

  explicit StoreError(const std::string& message, Cause its_cause = other)
      : std::runtime_error(message), cause(its_cause) {}
  static StoreError from_errno(int code = errno) {
    return StoreError(std::strerror(code), code == ENOSPC || code == EDQUOT ? full : other);
  }

  const char* advice() const {
    if (cause == full) return "free some space, or run 'hawk cache prune' or 'hawk cache clear'";
    return cause == busy ? "let that process go on, or end it"
                         : "mend that or set cache.dir to another folder";
  }

  Cause cause;
};

}  // namespace hawk::inline database
