#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace hawk::remote {

/// What is counted. The order is stored, so add at the end.
struct Counter {
  enum : std::uint8_t {
    hits,
    misses,
    stored,
    waits,     ///< For another machine's lease.
    rejected,  ///< By checksum or signature.
    errors,
    skipped,  ///< Look-ups while it was left alone.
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
