#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace hawk::remote {

/// The indexes of the counters. They are stored on disk, so add new ones at the end.
struct Counter {
  enum : std::uint8_t {
    hits,
    misses,
    stored,
    waits,     ///< Waits for another machine's lease.
    rejected,  ///< Records with a bad checksum or signature.
    errors,
    skipped,  ///< Look-ups skipped while the remote was paused.
    round_trips,
    bytes_received,
    bytes_sent,
  };
};
inline constexpr std::array counter_names = {
    "hits",   "misses",  "stored",      "waits",          "rejected",
    "errors", "skipped", "round_trips", "bytes_received", "bytes_sent"};

using LiveCounters = std::array<std::atomic<std::uint64_t>, counter_names.size()>;

}  // namespace hawk::remote
