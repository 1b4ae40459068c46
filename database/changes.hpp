#pragma once

#include <map>
#include <set>
#include <vector>

#include "database/store_folder.hpp"

namespace hawk::inline database {

/// A record to store. Given a `group_length`, of the keys that share so many of its first bytes
/// only `group_limit` stay.
struct Put {
  std::string key;
  std::string value;
  std::size_t group_length = 0;
  std::size_t group_limit = 0;
};

/// Small changes to a store, which wait in order to share a commit.
struct PendingChanges {
  std::map<std::string, std::string> to_put;
  std::set<std::string> to_touch, to_erase;

  bool is_empty() const { return to_put.empty() && to_touch.empty() && to_erase.empty(); }
  /// Commits these with `records`, and evicts so as to stay within `room`. Returns true if the
  /// store must be rebuilt for that, as eviction has freed too few pages. Throws StoreError.
  bool commit(const FileLock& writer, const Store& store, const std::vector<Put>& records,
              std::uint64_t room, std::uint64_t max_bytes);
};

}  // namespace hawk::inline database
