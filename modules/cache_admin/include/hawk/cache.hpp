// A Context's cache: values under a caller's own keys, and maintenance. All of it is safe to call
// while builds are running.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hawk/context.hpp"

namespace hawk {

/// Bytes under keys of the caller's own, which are checked, evicted and shared as builds are. A key
/// must stand for all that its value depends on. A fault of the cache turns into a miss, and into
/// one of `warnings` if that is given. It is safe from several threads.
class Cache {
 public:
  /// Caches with different names share no keys. `settings` go over the context's.
  Cache(Context context, std::string name_space, Settings settings = {});

  std::optional<std::string> get(std::string_view key,
                                 std::vector<Warning>* warnings = nullptr) const;
  void put(std::string_view key, std::string_view value,
           std::vector<Warning>* warnings = nullptr) const;
  /// However many threads, processes and machines lack the key, one of them calls `compute`. If
  /// that throws, so does this, and the next one tries.
  std::string get_or_compute(std::string_view key, const std::function<std::string()>& compute,
                             const BuildOptions& options = {},
                             std::vector<Warning>* warnings = nullptr) const;

 private:
  Context context_;
  std::string name_space_;
  Settings settings_;
};

}  // namespace hawk

namespace hawk::cache {

/// The cache as a whole.
struct Stats {
  /// The folder in use. It differs from `cache.dir` if that is unusable.
  std::filesystem::path dir;
  std::string file_system;
  std::string problem;  ///< What is wrong with `cache.dir`, and the remedy. Empty if all is well.
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;       ///< The total size of all records.
  std::uint64_t disk_bytes = 0;  ///< The size of the files that hold the records.
  std::uint64_t max_bytes = 0;
};

/// One stored compile or link.
struct Item {
  std::string key;
  std::string source;
  std::string plugin;
  std::vector<std::string> archs;
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point last_used;  ///< This may lag the last use by up to an hour.
};

/// What a clean-up did.
struct Report {
  std::uint64_t kept = 0;     ///< The number of entries kept.
  std::uint64_t removed = 0;  ///< The number of entries removed.
  std::uint64_t freed_bytes = 0;
  bool damaged = false;  ///< `verify` found damage.
};

Stats stats(const Context& context);
/// The entries, most recently used first.
std::vector<Item> list(const Context& context);
/// Checks every page and record. With `repair`, a damaged store is rebuilt from its whole records.
Report verify(const Context& context, bool repair = true);
/// Evicts down to `cache.max_size`, removes what has not been used for the given time, and gives
/// the space back to the file system.
Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for = {});
/// Removes every entry.
Report clear(const Context& context);

}  // namespace hawk::cache
