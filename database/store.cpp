// LMDB's rules, and what follows from them:
// - Closing any descriptor of its lock file drops the process's locks, after which another
//   process may overwrite pages under a reader. So there is one handle for each database, and it
//   stays open for as long as the database exists.
// - LMDB's locks belong to the process, so a second copy of hawk in the process would think that it
//   is the first user and reset the reader table. Each handle holds its own lock to prevent that.
// - A handle must not be used after fork. The registry is per process.
// - Reading past the end of a truncated file raises SIGBUS. The length is checked on every open.
// - LMDB does not detect a changed byte, so each value carries a checksum:
//
//   value := length:u64 payload{length} sha256(key, payload)
#include "database/store.hpp"

#include <fcntl.h>
#include <lmdb.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "util/per_process.hpp"
#include "util/sha256.hpp"

namespace hawk::inline database {
namespace {

constexpr unsigned max_readers = 4096;
constexpr std::uint64_t first_map_bytes = 256 << 20;
constexpr std::size_t length_bytes = 8, checksum_bytes = 32;

void check(int code) {
  if (code == MDB_SUCCESS) return;
  const bool damaged = code == MDB_CORRUPTED || code == MDB_PAGE_NOTFOUND || code == MDB_INVALID ||
                       code == MDB_VERSION_MISMATCH || code == MDB_INCOMPATIBLE ||
                       code == MDB_CURSOR_FULL || code == MDB_PAGE_FULL || code == MDB_BAD_TXN;
  throw StoreError(mdb_strerror(code), damaged);
}

MDB_val to_value(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

std::string_view to_view(const MDB_val& value) {
  return {static_cast<const char*>(value.mv_data), value.mv_size};
}

Digest checksum(std::string_view key, std::string_view payload) {
  return Sha256().add_field(key).add(payload).finish();
}

// Exceeding `ulimit -f` raises a signal instead of returning an error, so check it beforehand.
void check_file_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) check(EFBIG);
}

// LMDB writes its lock file through a memory map, where a full disk would raise SIGBUS. So the
// file's blocks are allocated in advance.
void allocate_reader_table(const std::string& dir) {
  constexpr off_t bytes = off_t{max_readers + 8} * 64;
  check_file_size_limit(bytes);
  const Fd table(::open((dir + "/lock.mdb").c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check(table ? ::posix_fallocate(table.get(), 0, bytes) : errno);
}

// Returns the length that the data file should have, according to LMDB.
std::uint64_t needed_bytes(MDB_env* env) {
  MDB_envinfo info;
  MDB_stat pages;
  mdb_env_info(env, &info);
  mdb_env_stat(env, &pages);
  return (info.me_last_pgno + 1) * pages.ms_psize;
}

struct Registry {
  std::mutex mutex;
  std::map<std::pair<dev_t, ino_t>, std::shared_ptr<Store>> stores;
};

}  // namespace

std::shared_ptr<Store> Store::open(const std::string& dir, const std::string& writer_lock) {
  static auto* const registries = new PerProcess<Registry>;
  Registry& registry = registries->get();
  const std::lock_guard lock(registry.mutex);

  const auto data = status_of(dir + "/data.mdb");
  if (!data) throw StoreError(last_error(), errno == ENOENT);
  if (data->st_size < 2 * 4096L) throw StoreError("its file is cut short", true);
  const std::pair id(data->st_dev, data->st_ino);
  if (!registry.stores.contains(id)) {
    std::erase_if(registry.stores, [](const auto& known) {
      struct stat status;
      return ::fstat(known.second->data_fd(), &status) == 0 && status.st_nlink == 0;
    });
    registry.stores.emplace(id, std::make_shared<Store>(dir, writer_lock));
  }
  const auto& store = registry.stores.at(id);
  const std::shared_lock map_lock(store->map_mutex_);
  store->check_length();
  return store;
}

void Store::create(const std::string& dir, Store* from) {
  if (::mkdir(dir.c_str(), 0777) != 0) check(errno);
  allocate_reader_table(dir);
  if (from) {
    const std::shared_lock map_lock(from->map_mutex_);
    check(mdb_env_copy2(from->env_, dir.c_str(), MDB_CP_COMPACT));
  }
  const Store store(dir, "");
  check(mdb_env_sync(store.env_, 1));
}

Store::Store(const std::string& dir, const std::string& writer_lock) {
  const auto can_write = [&](const char* name) {
    return ::faccessat(AT_FDCWD, (dir + name).c_str(), W_OK, AT_EACCESS) == 0 || errno == ENOENT;
  };
  if (!can_write("/lock.mdb") || !can_write("/data.mdb") || !can_write("")) {
    writer_lock_ = writer_lock;
  }
  check(mdb_env_create(&env_));
  mdb_env_set_maxreaders(env_, max_readers);
  mdb_env_set_mapsize(env_, first_map_bytes);
  mdb_env_set_assert(env_, [](MDB_env*, const char* what) { throw StoreError(what, true); });
  // MDB_NOMETASYNC skips the second sync of a commit. A power cut can then lose the last commit,
  // but cannot corrupt the store.
  const unsigned flags = is_writable() ? MDB_NOMETASYNC : MDB_RDONLY | MDB_NOLOCK;
  if (is_writable())
    table_ = Fd(::open((dir + "/lock.mdb").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  // This lock makes the copies of hawk in one process open the database one at a time. Its offset
  // avoids the bytes that LMDB locks: byte 0, and one byte for each process id.
  const std::int64_t turn = (std::int64_t{1} << 32) + ::getpid();
  for (int tries = 0;
       table_ && !set_lock(table_.get(), F_WRLCK, turn) && errno == EAGAIN && tries < 5000;
       ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const int code = mdb_env_open(env_, dir.c_str(), flags | MDB_NOTLS, 0666);
  if (table_ && code == MDB_SUCCESS) set_lock(table_.get(), F_RDLCK, 0);
  if (table_) set_lock(table_.get(), F_UNLCK, turn);
  if (code != MDB_SUCCESS) mdb_env_close(env_);
  check(code);
  ::fcntl(data_fd(), F_SETFD, FD_CLOEXEC);
}

Store::~Store() {
  mdb_env_close(env_);
}

int Store::data_fd() const {
  int fd = -1;
  mdb_env_get_fd(env_, &fd);
  return fd;
}

std::uint64_t Store::disk_bytes() const {
  struct stat status{};
  ::fstat(data_fd(), &status);
  return status.st_size;
}

void Store::check_length() const {
  if (!map_error_.empty()) throw StoreError(map_error_);
  // Read the needed length before the actual one, since a writer grows the file before it commits.
  const auto needed = needed_bytes(env_);
  if (disk_bytes() < needed) throw StoreError("its file is cut short", true);
}

void Store::grow_map(std::uint64_t bytes) {
  const std::unique_lock lock(map_mutex_);
  check_length();
  MDB_envinfo info;
  mdb_env_info(env_, &info);
  if (bytes <= info.me_mapsize) return;
  // If this call fails, LMDB is left with no map at all, so the error is kept for later calls.
  const int code = mdb_env_set_mapsize(env_, ((2 * bytes / first_map_bytes) + 1) * first_map_bytes);
  if (code != MDB_SUCCESS) map_error_ = mdb_strerror(code);
  check(code);
}

void Store::check_pages() {
  const Fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  grow_map(disk_bytes());
  const std::shared_lock map_lock(map_mutex_);
  check(mdb_env_copyfd2(env_, nowhere.get(), MDB_CP_COMPACT));
}

Transaction::Transaction(Store& store) : store_(store) {
  if (!store.is_writable()) {
    writers_shut_out_ =
        FileLock::acquire(store.writer_lock_, 0, FileLock::Mode::shared, std::chrono::seconds(5));
    if (!writers_shut_out_) throw StoreError("another process keeps writing to it");
  }
  begin(MDB_RDONLY);
}

// At worst a transaction adds its puts and a copy of every page.
Transaction::Transaction(Store& store, std::uint64_t put_bytes)
    : store_(store), worst_length_((2 * (store.disk_bytes() + put_bytes)) + (256 << 10)) {
  if (!store.is_writable()) check(EACCES);
  check_file_size_limit(worst_length_);
  store.grow_map(worst_length_);
  // Clear the slots of readers that were killed. They would stop LMDB from reusing freed pages.
  mdb_reader_check(store.env_, nullptr);
  begin(0);
}

void Transaction::begin(unsigned flags) {
  int code = MDB_SUCCESS;
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (code == MDB_MAP_RESIZED) store_.grow_map(store_.disk_bytes());
    if (code == MDB_READERS_FULL) mdb_reader_check(store_.env_, nullptr);
    std::shared_lock lock(store_.map_mutex_);
    if (!store_.map_error_.empty()) throw StoreError(store_.map_error_);
    code = mdb_txn_begin(store_.env_, nullptr, flags, &txn_);
    if (code == MDB_SUCCESS) {
      map_lock_ = std::move(lock);
      mdb_dbi_open(txn_, nullptr, 0, &database_);
      return;
    }
  }
  check(code);
}

Transaction::~Transaction() {
  if (txn_) mdb_txn_abort(txn_);
}

std::string_view Transaction::peek(std::string_view key) const {
  MDB_val name = to_value(key), value;
  const int code = mdb_get(txn_, database_, &name, &value);
  if (code == MDB_NOTFOUND) return {};
  check(code);
  return to_view(value);
}

std::optional<std::string_view> Transaction::get(std::string_view key, bool* damaged) const {
  const auto bytes = peek(key);
  if (!bytes.data()) return std::nullopt;
  std::uint64_t length = 0;
  if (bytes.size() >= length_bytes) std::memcpy(&length, bytes.data(), length_bytes);
  if (length < bytes.size() && bytes.size() - length == length_bytes + checksum_bytes) {
    const auto payload = bytes.substr(length_bytes, length);
    if (bytes.ends_with(checksum(key, payload))) return payload;
  }
  if (damaged) *damaged = true;
  return std::nullopt;
}

void Transaction::for_each_key(std::string_view prefix,
                               const std::function<void(std::string_view)>& visit) const {
  MDB_cursor* cursor = nullptr;
  check(mdb_cursor_open(txn_, database_, &cursor));
  const std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> closer(cursor, mdb_cursor_close);
  MDB_val key = to_value(prefix), value;
  int code = mdb_cursor_get(cursor, &key, &value, prefix.empty() ? MDB_FIRST : MDB_SET_RANGE);
  std::string_view previous;
  while (code == MDB_SUCCESS && to_view(key).starts_with(prefix)) {
    if (to_view(key) <= previous) check(MDB_CORRUPTED);
    visit(previous = to_view(key));
    code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT);
  }
  if (code != MDB_NOTFOUND) check(code);
}

std::uint64_t Transaction::used_bytes() const {
  MDB_stat pages;
  check(mdb_stat(txn_, database_, &pages));
  return (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) * pages.ms_psize;
}

void Transaction::put(std::string_view key, std::string_view value) {
  const std::uint64_t length = value.size();
  MDB_val name = to_value(key), space{length_bytes + length + checksum_bytes, nullptr};
  check(mdb_put(txn_, database_, &name, &space, MDB_RESERVE));
  auto* out = static_cast<char*>(space.mv_data);
  std::memcpy(out, &length, length_bytes);
  value.copy(out + length_bytes, length);
  checksum(key, value).copy(out + length_bytes + length, checksum_bytes);
}

void Transaction::erase(std::string_view key) {
  MDB_val name = to_value(key);
  const int code = mdb_del(txn_, database_, &name, nullptr);
  if (code != MDB_NOTFOUND) check(code);
}

// LMDB may count pages that it never writes, which would look like truncation. So the file is
// grown first, sparsely, and cut to its true length afterwards.
void Transaction::commit() {
  const auto resize = [&](std::uint64_t bytes) {
    return ::ftruncate(store_.data_fd(), static_cast<off_t>(bytes)) == 0 ? MDB_SUCCESS : errno;
  };
  check(resize(worst_length_));
  const int code = mdb_txn_commit(std::exchange(txn_, nullptr));
  resize(needed_bytes(store_.env_));
  check(code);
}

}  // namespace hawk::inline database
