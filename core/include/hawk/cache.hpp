// Looking after a Context's cache. All of it is safe while others build.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hawk/context.hpp"

namespace hawk::cache {

/// The cache as a whole.
struct Stats {
  std::filesystem::path dir;  ///< The folder in use, which is not `cache.dir` if that is unfit.
  std::string file_system;
  std::string problem;  ///< What is wrong with `cache.dir`, and the mend. Empty if all is well.
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;       ///< Of all records.
  std::uint64_t disk_bytes = 0;  ///< Of the files that hold them.
  std::uint64_t max_bytes = 0;
};

/// One stored compile or link.
struct Item {
  std::string key;
  std::string source;
  std::string plugin;
  std::vector<std::string> archs;
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point last_used;  ///< Up to an hour behind.
};

/// What a clean-up did.
struct Report {
  std::uint64_t kept = 0;     ///< Entries.
  std::uint64_t removed = 0;  ///< Entries.
  std::uint64_t freed_bytes = 0;
  bool damaged = false;  ///< `verify` found damage.
};

Stats stats(const Context& context);
/// The entries, most recently used first.
std::vector<Item> list(const Context& context);
/// Reads every record in a child process. With `repair`, a damaged store is rebuilt from what is
/// whole.
Report verify(const Context& context, bool repair = true);
/// Evicts down to `cache.max_size`, removes what has not been used for the given time, and gives
/// the space back to the file system.
Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for = {});
/// Removes every entry.
Report clear(const Context& context);

}  // namespace hawk::cache
