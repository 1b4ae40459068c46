#include "database/store_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "util/ownership.hpp"
#include "util/sha256.hpp"

namespace hawk::inline database {
namespace {

using namespace std::chrono_literals;

// The lock file's first byte counts the writers in a row that have died in a transaction.
class CrashCount {
 public:
  explicit CrashCount(const FileLock& writer) : fd_(writer.fd()) {
    if (::pread(fd_, &before_, 1, 0) != 1) before_ = 0;
    // No writer leaves so large a count, so the file itself is damaged.
    if (before_ > 3) before_ = 1;
    set(before_ + 1);
  }
  CrashCount(const CrashCount&) = delete;
  CrashCount& operator=(const CrashCount&) = delete;
  ~CrashCount() { set(0); }

  int before() const { return before_; }

 private:
  // If the disk is too full for this, the transaction will say so.
  void set(std::uint8_t count) const { std::ignore = ::pwrite(fd_, &count, 1, 0); }

  int fd_;
  std::uint8_t before_ = 0;
};

}  // namespace

std::string StoreFolder::current_name() const {
  return link_text(dir_ + "/current");
}

std::shared_ptr<Store> StoreFolder::open() const {
  for (auto name = current_name(); !name.empty();) {
    try {
      return std::make_shared<Store>(dir_ + "/" + name);
    } catch (const StoreError&) {
      // If the store was replaced meanwhile, try the new one instead of failing.
      if (const auto tried = std::exchange(name, current_name()); tried == name) throw;
    }
  }
  return nullptr;
}

std::shared_ptr<Store> StoreFolder::open_or_create() const {
  if (!has_store()) replace();
  auto store = open();
  if (!store) throw StoreError("it was removed");
  return store;
}

bool StoreFolder::is_current(const Store* store) const {
  if (store) return store->dir() == dir_ + "/" + current_name();
  return has_store() && !status_of(dir_ + "/current/data.mdb");
}

Condition StoreFolder::is_unchanged() const {
  const auto file = dir_ + "/current/data.mdb";
  const auto status = status_of(file);
  return {file, Condition::stamp, std::string((status ? Stamp::of(*status) : Stamp()).bytes())};
}

std::optional<FileLock> StoreFolder::lock(std::int64_t byte,
                                          const FileLock::KeepWaiting& keep_waiting) const {
  const auto path = dir_ + "/locks";
  if (const auto found = status_of(path); !found || !S_ISREG(found->st_mode)) {
    if (found) remove_tree(path);
    if (const auto own = status_of(dir_); own && !S_ISDIR(own->st_mode)) remove_tree(dir_);
    if (!make_shared_folder(dir_)) throw StoreError::from_errno();
    const Fd created(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (created) give_to_folder_owner(path);
  }
  return FileLock::acquire(path, byte, keep_waiting);
}

FileLock StoreFolder::lock_writer(std::chrono::milliseconds patience,
                                  const Diagnostics* diagnostics) const {
  const auto keep_waiting = [&](const LockHolder& holder, std::chrono::milliseconds waited) {
    if (holder.is_stalled()) {
      throw StoreError(holder.name() + " has stopped while writing to it", StoreError::busy);
    }
    if (waited >= patience || (diagnostics && diagnostics->is_cancelled())) {
      throw StoreError(holder.name() + " is still writing to it", StoreError::busy);
    }
    if (diagnostics && waited >= Diagnostics::silent_wait) {
      std::exchange(diagnostics, nullptr)->report_wait(holder.name(), "writing to the cache");
    }
    return true;
  };
  return lock(0, keep_waiting).value_or(FileLock());
}

std::optional<FileLock> StoreFolder::try_lock_key(std::string digest, LockHolder& holder) const {
  const auto note_holder = [&](const LockHolder& found, auto) {
    holder = found;
    return false;
  };
  for (;; digest = sha256(digest)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, digest.data(), sizeof bits);
    auto taken = lock(static_cast<std::int64_t>(bits >> 2) + 1, note_holder);
    if (taken || !holder.is_stalled()) return taken;
  }
}

// Most writers that die were killed. But one may have crashed on damage that no check foresaw, and
// that must not happen to every build from then on.
void StoreFolder::write(const FileLock& writer, const Store& store, std::uint64_t put_bytes,
                        const std::function<void(Transaction&)>& change) {
  const CrashCount crashes(writer);
  if (crashes.before() == 1) Tree(store.fd()).check_all();
  if (crashes.before() > 1) throw StoreError("its last writers died", StoreError::damaged);
  Transaction txn(store, put_bytes);
  change(txn);
  txn.commit();
}

void StoreFolder::replace(const std::function<void(const Store&)>& fill) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const auto name = "store-" + std::to_string(now), link = dir_ + "/store-link";
  const auto fresh = dir_ + "/" + name, current = dir_ + "/current";
  remove_all_but(current_name());
  try {
    create_store(fresh);
    if (fill) fill(Store(fresh));
    for (const char* part : {"", "/data.mdb", "/lock.mdb"}) {
      if (!copy_access(current + part, fresh + part)) give_to_folder_owner(fresh + part);
    }
    // If the cache was copied by a tool that follows links, `current` is a folder and not a link.
    if (!has_store()) remove_tree(current);
    if (::symlink(name.c_str(), link.c_str()) != 0 ||
        ::rename(link.c_str(), current.c_str()) != 0) {
      throw StoreError::from_errno();
    }
  } catch (const StoreError&) {
    remove_all_but(current_name());
    throw;
  }
  remove_all_but(name);
}

// A writer that goes on later writes to the removed files, which harms nobody.
void StoreFolder::discard() const {
  std::optional<FileLock> writer;
  try {
    writer = lock_writer(3s);
  } catch (const StoreError&) {
    remove_tree(dir_ + "/locks");
  }
  remove_tree(dir_ + "/current");
  if (has_store()) throw StoreError::from_errno(EACCES);
  remove_all_but("");
}

void StoreFolder::remove_all_but(const std::string& name) const {
  for (const auto& other : list_folder(dir_)) {
    if (other.starts_with("store-") && other != name) remove_tree(dir_ + "/" + other);
  }
}

std::uint64_t StoreFolder::disk_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto* name : {"/current/data.mdb", "/current/lock.mdb"}) {
    if (const auto status = status_of(dir_ + name)) bytes += status->st_blocks * 512;
  }
  return bytes;
}

}  // namespace hawk::inline database
