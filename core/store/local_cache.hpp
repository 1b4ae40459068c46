#pragma once

#include <atomic>
#include <mutex>

#include "database/changes.hpp"
#include "database/location.hpp"
#include "database/memo.hpp"

namespace hawk::inline core::inline store {

/// The values of `cache.mode`.
enum class CacheMode { on, read_only, off };

/// One call's use of the cache, safe from its threads. Nothing here throws: a failure turns into
/// misses and one warning.
class LocalCache {
 public:
  /// Trims the files that a module keeps in the cache's folder, and returns the size of the rest.
  using TrimFiles = std::uint64_t (*)(const std::string& folder, std::uint64_t max_bytes);

  LocalCache(CacheLocation location, CacheMode mode, std::uint64_t max_bytes, Memo& memo,
             Diagnostics& diagnostics, TrimFiles trim_files = nullptr);
  LocalCache(const LocalCache&) = delete;
  LocalCache& operator=(const LocalCache&) = delete;
  /// Writes the uses and the deferred records, unless that would mean waiting for a writer.
  ~LocalCache();

  /// Does nothing if there is no store. The action may run twice, and must not call this
  /// object.
  void read(const std::function<void(const Reader&)>& action);
  Strings keys(std::string_view prefix);
  std::optional<std::string> get(const std::string& key);
  /// Counts a record as used, which delays its eviction.
  void touch(const std::string& key);
  /// Stores all of the records or none. The first is the one whose size matters. Unless
  /// `is_worth_waiting`, they are dropped if another writer takes more than a moment.
  void put(const std::vector<Put>& records, bool is_worth_waiting = true);

  /// A small answer, which the Context keeps too in case that the cache cannot.
  std::optional<std::string> get_memo(const std::string& key);
  void put_memo(const std::string& key, const std::string& value);
  /// Stores a record by the end of the call, unless that would mean waiting for a writer.
  void put_deferred(const std::string& key, std::string value);

  bool can_store();
  bool has_warned() const { return has_warned_; }
  bool has_failed() const { return has_failed_; }
  std::uint64_t max_bytes() const { return max_bytes_; }
  /// A condition that holds until the store is written to or replaced.
  Condition is_unchanged() const { return folder_.is_unchanged(); }
  /// Where the store is, and where modules may keep files beside it.
  const std::string& folder() const { return folder_.path(); }
  /// Where a tier may keep notes. Empty if there is no cache.
  std::string tier_folder() const { return location_.dir.empty() ? "" : folder_.tier_folder(); }

  /// The right to build one key, which is always granted if nothing can be stored. Empty if
  /// somebody else has it, who is then left in `holder`.
  std::optional<FileLock> try_lock(const std::string& digest, LockHolder* holder = nullptr);

 private:
  std::shared_ptr<Store> store();
  void write(const FileLock& writer, const std::vector<Put>& records);
  void repair_once(const StoreError& damage);
  void fail(const StoreError& error, CacheMode what_is_left);
  void warn(const char* name, const std::string& message);

  const CacheLocation location_;
  const StoreFolder folder_;
  const std::uint64_t max_bytes_;
  Memo& memo_;
  Diagnostics& diagnostics_;
  const TrimFiles trim_files_;

  std::recursive_mutex mutex_;
  CacheMode mode_;
  std::shared_ptr<Store> store_;
  PendingChanges pending_;
  std::atomic<bool> has_warned_ = false, has_failed_ = false;
  bool has_repaired_ = false;
};

}  // namespace hawk::inline core::inline store
