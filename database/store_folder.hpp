#pragma once

#include <functional>
#include <memory>
#include <string>

#include "database/transaction.hpp"
#include "util/diagnostics.hpp"
#include "util/evidence.hpp"

namespace hawk::inline database {

/// The files of a cache:
///
///     v1/locks              byte 0 is the writer's lock; every key has a later byte
///     v1/current            a link to the store in use
///     v1/store-*/           LMDB's data.mdb and lock.mdb
///     v1/prepared/          see PreparedFiles
///     v1/tier/              the second tier's counters
///
/// A store is never repaired or shrunk in place. A new one is made beside it and the link is
/// swapped, so whoever has the old one open keeps a sound view. Everything throws StoreError.
class StoreFolder {
 public:
  /// How long a result or a command waits for another writer.
  static constexpr std::chrono::milliseconds longest_wait = std::chrono::seconds(30);

  explicit StoreFolder(const std::string& cache_dir) : dir_(cache_dir + "/v1") {}

  const std::string& path() const { return dir_; }
  std::string tier_folder() const { return dir_ + "/tier"; }
  bool has_store() const { return !current_name().empty(); }
  /// The store in use, or null if there is none yet.
  std::shared_ptr<Store> open() const;
  /// The store in use, which is made if there is none. The caller must hold the writer's lock.
  std::shared_ptr<Store> open_or_create() const;
  /// Whether this is still the store in use. Null stands for one that cannot be opened.
  bool is_current(const Store* store) const;
  /// A condition that holds until the store is written to or replaced.
  Condition is_unchanged() const;

  /// Waits for the writer's lock, which is needed to change or replace the store. It gives up on a
  /// stalled holder, and names any other in `diagnostics` after a few seconds.
  FileLock lock_writer(std::chrono::milliseconds patience = longest_wait,
                       const Diagnostics* diagnostics = nullptr) const;
  /// Takes the lock for building one key, or returns nullopt and sets `holder`. A stalled holder is
  /// passed over, and those who pass it still exclude each other.
  std::optional<FileLock> try_lock_key(std::string digest, LockHolder& holder) const;

  /// Runs `change` in a transaction that will write about `put_bytes`, and commits it.
  static void write(const FileLock& writer, const Store& store, std::uint64_t put_bytes,
                    const std::function<void(Transaction&)>& change);
  /// Makes a new store the current one, after `fill` has filled it. It gets the old one's owner and
  /// permissions. The caller must hold the writer's lock.
  void replace(const std::function<void(const Store&)>& fill = {}) const;
  /// Removes the store, whatever state it is in and whoever is writing to it.
  void discard() const;
  std::uint64_t disk_bytes() const;

 private:
  std::string current_name() const;
  std::optional<FileLock> lock(std::int64_t byte, const FileLock::KeepWaiting& keep_waiting) const;
  void remove_all_but(const std::string& name) const;

  std::string dir_;
};

}  // namespace hawk::inline database
