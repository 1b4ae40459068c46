#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "cache/location.hpp"
#include "cache/prepared_files.hpp"
#include "cache/store_folder.hpp"
#include "support/warnings.hpp"

namespace hawk {

/// The values of `cache.mode`.
enum class CacheMode { on, read_only, off };

/// Small answers that a Context keeps when the cache cannot.
struct Memo {
  std::mutex mutex;
  std::map<std::string, std::string> values;
};

/// One call's use of the cache, safe from its threads. Nothing here throws: a failure turns into
/// misses and one warning.
class Cache {
 public:
  /// A record to store. Given a `group_length`, of the keys that share so many of its first bytes
  /// only `group_limit` stay.
  struct Put {
    std::string key;
    std::string value;
    std::size_t group_length = 0;
    std::size_t group_limit = 0;
  };

  Cache(CacheLocation location, CacheMode mode, std::uint64_t max_bytes, Memo& memo,
        Warnings& warnings);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  /// Notes uses and remembered answers, unless that would mean waiting for a writer.
  ~Cache();

  /// Does nothing if there is no store. The action must not call this Cache.
  void read(const std::function<void(const Transaction&)>& action);
  Strings keys(std::string_view prefix);
  std::optional<std::string> get(const std::string& key);
  /// Counts a record as used, which delays its eviction.
  void touch(const std::string& key);
  /// Stores all of the records or none. The first is the one whose size matters.
  void put(const std::vector<Put>& records);

  /// An answer that was remembered, here or in the cache.
  std::optional<std::string> recall(const std::string& key);
  void remember(const std::string& key, const std::string& value);
  /// Stores a record by the end of the call, unless that would mean waiting for a writer.
  void offer(const std::string& key, std::string value);

  bool can_store();
  bool has_warned() const { return has_warned_; }
  std::uint64_t max_bytes() const { return max_bytes_; }
  /// Holds until the store is written to or replaced.
  Condition is_unchanged() const;
  PreparedFiles prepared_files() const { return {folder_.path(), max_bytes_}; }
  /// Where the second tier may keep notes. Empty if there is no cache.
  std::string tier_folder() const { return location_.dir.empty() ? "" : folder_.tier_folder(); }

  /// The right to build one key, which is always granted if nothing can be stored. Empty if
  /// somebody else has it.
  std::optional<FileLock> try_lock(std::string_view digest);

 private:
  std::shared_ptr<Store> store();
  void write(const std::vector<Put>& records);
  std::shared_ptr<Store> open_or_create();
  void fail(const StoreError& error);
  void warn(const char* name, const std::string& message);

  const CacheLocation location_;
  const StoreFolder folder_;
  const std::uint64_t max_bytes_;
  Memo& memo_;
  Warnings& warnings_;

  std::recursive_mutex mutex_;
  CacheMode mode_;
  std::shared_ptr<Store> store_;
  std::map<std::string, std::string> to_remember_;
  std::set<std::string> to_touch_, to_erase_;
  std::atomic<bool> has_warned_ = false;
  bool has_reset_ = false;
};

}  // namespace hawk
