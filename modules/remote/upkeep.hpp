// Looking after the remote cache, for the command.
#pragma once

#include "hawk/cache.hpp"
#include "modules/remote/counters.hpp"

namespace hawk::remote {

/// This machine's use of it.
struct Stats {
  std::string address;  ///< Without the password.
  bool is_writable = false, is_signed = false;
  std::array<std::uint64_t, counter_names.size()> counters{};
  std::chrono::seconds pause_left{};
  std::string problem{};  ///< The last one.
};

/// Empty if none is in use. It does not touch the remote.
std::optional<Stats> stats(const Context& context);
/// Tries it, even while it is left alone, and ends that if all is well. Returns what is wrong.
std::string check(const Context& context);
/// Prunes a folder to `cache.remote_max_size`. Throws Error.
cache::Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for);

}  // namespace hawk::remote
