// The state of a remote that one machine's processes share: its counters, and whether it is paused.
#pragma once

#include "modules/remote/backend.hpp"

namespace hawk::remote {

/// What may be done with a remote. The values are stored.
enum class Access : std::uint8_t { none, read, full };

/// The status file holds the raw bytes of this struct, so add new fields only at the end.
struct Status {
  std::array<std::uint64_t, 16> counters{};
  std::uint64_t paused_until_ms = 0;  ///< Milliseconds since the Unix epoch.
  /// Sixteen bits of a hash of the password, so that a corrected password is tried at once.
  std::uint16_t credentials = 0;
  Access access = Access::none;  ///< The access that is allowed during the pause.
  std::array<char, 5> unused{};
  std::array<char, 256> problem{};  ///< The most recent problem.
};

/// No method throws. If `folder` is empty, the status lasts only as long as the process.
class StatusFile {
 public:
  StatusFile(const std::string& folder, const Options& options);

  Status read() const;
  /// Returns zero if the remote is not paused.
  std::chrono::milliseconds pause_left() const;
  /// A `time` of zero ends the current pause.
  void pause(std::chrono::milliseconds time, Access access, std::string_view problem) const;
  void add(const LiveCounters& counters) const;

 private:
  void update(const std::function<void(Status&)>& change) const;

  std::string name_, path_;
  std::uint16_t credentials_;
};

/// Returns how long to pause a remote after a fault. The pause is 60 times the timeout, up to a
/// fixed limit, so that little time goes to waiting for a dead remote.
std::chrono::milliseconds pause_after_fault(const Options& options);

}  // namespace hawk::remote
