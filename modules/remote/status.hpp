// What the processes of one machine know of a remote: its counters, and whether to leave it alone.
#pragma once

#include "modules/remote/backend.hpp"

namespace hawk::remote {

/// What may be done with a remote. The values are stored.
enum class Access : std::uint8_t { none, read, full };

/// These bytes are the file. Fields are only ever appended.
struct Status {
  std::array<std::uint64_t, 16> counters{};
  std::uint64_t paused_until_ms = 0;  ///< Since 1970.
  /// Sixteen bits of a hash of the password, so that a corrected one is tried at once.
  std::uint16_t credentials = 0;
  Access access = Access::none;  ///< During the pause.
  std::array<char, 5> unused{};
  std::array<char, 256> problem{};  ///< The last one.
};

/// Nothing here throws. Without a folder, the status lasts as long as the process.
class StatusFile {
 public:
  StatusFile(const std::string& folder, const Options& options);

  Status read() const;
  /// Zero if there is no pause.
  std::chrono::milliseconds pause_left() const;
  /// A pause of zero ends one.
  void pause(std::chrono::milliseconds time, Access access, std::string_view problem) const;
  void add(const LiveCounters& counters) const;

 private:
  void update(const std::function<void(Status&)>& change) const;

  std::string name_, path_;
  std::uint16_t credentials_;
};

/// How long a remote is left alone after a fault, so that it costs a sixtieth of the time at most.
std::chrono::milliseconds pause_after_fault(const Options& options);

}  // namespace hawk::remote
