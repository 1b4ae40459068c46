// Least-recently-used eviction.
//
// Age is counted in bytes: the store's clock is the total ever put into it. So a hit need note its
// use only when the cache has turned over a little since, and hits in a quiet cache write nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "database/transaction.hpp"

namespace hawk::inline database {

/// When an evictable record was last used.
struct Usage {
  std::string key;
  std::uint64_t clock = 0;
  std::uint64_t time = 0;  ///< Seconds since 1970.
  std::uint64_t bytes = 0;
};

bool is_evictable(std::string_view key);
/// Those of the records whose keys start with `prefix`, the next to be evicted first.
std::vector<Usage> usages(const Reader& reader, std::string_view prefix, std::uint64_t max_bytes);
/// Those of the keys whose records were used last, the latest first.
Strings latest_keys(const Reader& reader, std::string_view prefix, std::size_t count);
/// Whether a use of this record now is worth a write.
bool needs_touch(const Reader& reader, std::string_view key, std::uint64_t max_bytes);

/// Puts a record, as just used.
void put_record(Transaction& txn, std::string_view key, std::string_view value);
/// Notes a use of a record, if it is there.
void touch_record(Transaction& txn, std::string_view key);
void erase_record(Transaction& txn, std::string_view key);
/// Evicts until the pages in use are at most `target_bytes`, or will be after a rebuild.
void evict(Transaction& txn, std::uint64_t target_bytes, std::uint64_t max_bytes);
/// Evicts about a fifth of a store that has nearly filled `room`. Returns true if that has freed
/// few pages, so that the store should be rebuilt.
bool make_room(Transaction& txn, std::uint64_t room, std::uint64_t max_bytes);

}  // namespace hawk::inline database
