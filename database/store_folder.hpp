#pragma once

#include <functional>
#include <memory>
#include <string>

#include "database/store.hpp"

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
  explicit StoreFolder(const std::string& cache_dir) : dir_(cache_dir + "/v1") {}

  const std::string& path() const { return dir_; }
  std::string tier_folder() const { return dir_ + "/tier"; }
  bool has_store() const { return !current_name().empty(); }
  /// The store in use, or null if there is none yet.
  std::shared_ptr<Store> open() const;

  /// Waits for the writer's lock, which is needed to change or replace the store.
  FileLock lock_writer() const;
  std::optional<FileLock> try_lock_writer() const;
  /// Takes the lock for building one key. Returns nullopt if the lock is already held.
  std::optional<FileLock> try_lock_key(std::string_view digest) const;

  /// Calls `make` to create a store in a new folder, and makes that store the current one. The
  /// caller must hold the writer's lock.
  void replace(const std::function<void(const std::string& dir)>& make) const;
  /// Removes the store. The caller must hold the writer's lock.
  void discard() const;
  std::uint64_t disk_bytes() const;

 private:
  std::string current_name() const;
  void remove_all_but(const std::string& name) const;

  std::string dir_;
};

}  // namespace hawk::inline database
