#pragma once

#include <map>
#include <memory>

#include "database/file_lock.hpp"
#include "database/store.hpp"

struct MDB_txn;

namespace hawk::inline database {

class Lmdb;

/// Creates an empty database in the new folder `dir`. Throws StoreError.
void create_store(const std::string& dir);

/// Changes a store, all at once or not at all, and reads it with those changes. The caller must
/// hold the folder's writer lock. Everything here throws StoreError.
class Transaction : public Reader {
 public:
  /// Begins a transaction that will write about `put_bytes`.
  Transaction(const Store& store, std::uint64_t put_bytes);
  ~Transaction() override;

  std::optional<std::string> get(std::string_view key, bool* damaged = nullptr) const override;
  Strings keys(std::string_view prefix) const override;
  bool contains(std::string_view key) const override;
  /// The size of the pages in use.
  std::uint64_t used_bytes() const;

  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void commit();

 private:
  struct Abort {
    void operator()(MDB_txn* txn) const;
  };

  FileLock lock_;
  std::uint64_t worst_length_ = 0;
  std::unique_ptr<Lmdb> lmdb_;
  std::unique_ptr<MDB_txn, Abort> txn_;
  unsigned table_ = 0;
  std::map<std::string, bool, std::less<>> changed_;  // Each says whether its key is now present.
};

}  // namespace hawk::inline database
