#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>

#include "database/file_lock.hpp"

struct MDB_env;
struct MDB_txn;

namespace hawk::inline database {

/// One LMDB database of checksummed values. Everything here throws StoreError.
class Store {
 public:
  /// Returns this process's only handle to the database in `dir`. If this user cannot write to the
  /// database, each read blocks writers by locking byte 0 of `writer_lock`, instead of joining
  /// LMDB's reader table.
  static std::shared_ptr<Store> open(const std::string& dir, const std::string& writer_lock);
  /// Creates a database in the new folder `dir`. It is a compact copy of `from`, or empty if `from`
  /// is null.
  static void create(const std::string& dir, Store* from = nullptr);

  Store(const std::string& dir, const std::string& writer_lock);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  bool is_writable() const { return writer_lock_.empty(); }
  std::uint64_t disk_bytes() const;
  /// Walks every page, and throws if the pages are inconsistent.
  void check_pages();

 private:
  friend class Transaction;
  void check_length() const;
  void grow_map(std::uint64_t bytes);
  int data_fd() const;

  MDB_env* env_ = nullptr;
  Fd table_;  // LMDB's lock file.
  std::string writer_lock_;
  std::string map_error_;
  std::shared_mutex map_mutex_;  // The map may move only while no transaction is open.
};

/// A consistent view of a store. Keep it short, and hold only one on a thread.
class Transaction {
 public:
  /// Begins a read transaction.
  explicit Transaction(Store& store);
  /// Begins a transaction that will write about `put_bytes`. The caller must hold the folder's
  /// writer lock.
  Transaction(Store& store, std::uint64_t put_bytes);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Returns nullopt if the value is missing or damaged. In the second case it also sets `damaged`.
  std::optional<std::string_view> get(std::string_view key, bool* damaged = nullptr) const;
  /// Returns the raw value with its length and checksum, without verifying them. The view is empty
  /// if the key is missing.
  std::string_view peek(std::string_view key) const;
  /// Visits the keys that start with `prefix`, in order. The views are valid until the next change.
  void for_each_key(std::string_view prefix,
                    const std::function<void(std::string_view)>& visit) const;
  /// The size of the pages in use.
  std::uint64_t used_bytes() const;

  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void commit();

 private:
  void begin(unsigned flags);

  Store& store_;
  std::shared_lock<std::shared_mutex> map_lock_;
  std::optional<FileLock> writers_shut_out_;
  MDB_txn* txn_ = nullptr;
  unsigned database_ = 0;
  std::uint64_t worst_length_ = 0;
};

}  // namespace hawk::inline database
