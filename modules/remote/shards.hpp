// The files of a folder tier:
//
//   v1/XX/NAME-TIME        a sealed record. XX is the start of the name's digest, and TIME is 16
//                          hex digits of nanoseconds and 8 random ones.
//   v1/XX/NAME-TIME.part   the same record, while it is being written
//
// Nothing is locked, and nothing is changed in place. Other files are left alone.
#pragma once

#include "hawk/cache.hpp"
#include "modules/remote/backend.hpp"

namespace hawk::remote {

inline constexpr unsigned shard_count = 256;
inline constexpr std::string_view partial_suffix = ".part";

/// The folder of a name's files.
std::string shard_of(const std::string& root, const std::string& name);
/// Returns the paths of a name's fully written files, the newest first. Throws Fault.
Strings files_of(const std::string& root, const std::string& name);
/// Returns the path for a new file of this name.
std::string fresh_file(const std::string& root, const std::string& name);

/// What to remove.
struct Pruning {
  std::uint64_t max_bytes;  ///< The size limit of the whole folder.
  std::optional<std::chrono::seconds> unused_for{};
  /// No further shard is scanned after this time. The shards that were scanned are then limited to
  /// their share of `max_bytes`.
  Clock::time_point stop = Clock::time_point::max();
  unsigned first_shard = 0;
};

/// Removes the entries that were used least recently. Tuning results stay. Throws Fault.
cache::Report prune_folder(const std::string& root, const Pruning& pruning, Deadline& deadline);

}  // namespace hawk::remote
