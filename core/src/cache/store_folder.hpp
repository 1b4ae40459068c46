#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cache/store.hpp"

namespace hawk {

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

  /// Waits for the right to change the store or replace it.
  FileLock lock_writer() const;
  std::optional<FileLock> try_lock_writer() const;
  /// The right to build one key. Empty if somebody has it.
  std::optional<FileLock> try_lock_key(std::string_view digest) const;

  /// Has `make` create a store in a new folder, and puts it in use. Needs the writer's lock.
  void replace(const std::function<void(const std::string& dir)>& make) const;
  /// Removes the store. Needs the writer's lock.
  void discard() const;
  std::uint64_t disk_bytes() const;

 private:
  std::string current_name() const;
  void remove_all_but(const std::string& name) const;

  std::string dir_;
};

}  // namespace hawk
