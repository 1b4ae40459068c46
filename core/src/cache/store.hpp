#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>

#include "cache/file_lock.hpp"

struct MDB_env;
struct MDB_txn;

namespace hawk {

/// One LMDB database of checksummed values. Everything here throws StoreError.
class Store {
 public:
  /// This process's one handle to the database in `dir`. If this user cannot join LMDB's reader
  /// table, each read shuts out writers through byte 0 of `writer_lock` instead.
  static std::shared_ptr<Store> open(const std::string& dir, const std::string& writer_lock);
  /// Makes a database in the new folder `dir`: empty, or a compact copy of `from`.
  static void create(const std::string& dir, Store* from = nullptr);

  Store(const std::string& dir, const std::string& writer_lock);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  bool is_writable() const { return writer_lock_.empty(); }
  std::uint64_t disk_bytes() const;
  /// Walks every page, and throws if they do not add up.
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
  /// For reading.
  explicit Transaction(Store& store);
  /// For writing about `put_bytes`. The caller holds the folder's writer lock.
  Transaction(Store& store, std::uint64_t put_bytes);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Empty if it is missing or damaged. `damaged` is set in the second case.
  std::optional<std::string_view> get(std::string_view key, bool* damaged = nullptr) const;
  /// A value with its framing, unchecked. Empty if it is missing.
  std::string_view peek(std::string_view key) const;
  /// The keys that start with `prefix`, in order. They last until the next change.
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

}  // namespace hawk
