// Maintenance of the remote cache, for the command.
#pragma once

#include "hawk/cache.hpp"
#include "modules/remote/counters.hpp"

namespace hawk::remote {

/// Statistics on this machine's use of the remote cache.
struct Stats {
  std::string address;  ///< The URL, with the password hidden.
  bool is_writable = false, is_signed = false;
  std::array<std::uint64_t, counter_names.size()> counters{};
  std::chrono::seconds pause_left{};
  std::string problem{};  ///< The most recent problem.
};

/// Returns nullopt if no remote is in use. This does not contact the remote.
std::optional<Stats> stats(const Context& context);
struct Checked {
  std::string problem;  ///< It is empty if there is none.
  bool has_leases = false;
};
/// Tests the remote, even while it is paused after a fault, and ends the pause if the test passes.
Checked check(const Context& context);
/// Prunes a folder to `cache.remote_max_size`. Throws Error.
cache::Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for);

}  // namespace hawk::remote
