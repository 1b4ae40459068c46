// LMDB does the writing. It is open only for one transaction, so nothing that happens to its files
// between two can harm the process. It trusts every page, so each one is checked before it is read.
//
// Older versions of hawk keep the database open and read through LMDB's table in lock.mdb. That is
// why a writer uses the table too.
#include "database/transaction.hpp"

#include <fcntl.h>
#include <lmdb.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace hawk::inline database {
namespace {

using namespace std::chrono_literals;

constexpr unsigned max_readers = 4096;
constexpr std::uint64_t spare_bytes = 256 << 10;
constexpr auto patience = 400ms;

void check(int code) {
  if (code == MDB_SUCCESS) return;
  if (code > 0) throw StoreError::from_errno(code);
  throw StoreError(mdb_strerror(code), StoreError::damaged);
}

MDB_val to_value(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

// Exceeding `ulimit -f` raises a signal instead of returning an error, so check it beforehand.
void check_file_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) check(EFBIG);
}

// Whoever opens the table first sets it up, and LMDB would wait for that without a limit.
bool is_being_set_up(int table) {
  struct flock range{};
  range.l_type = F_RDLCK;
  range.l_len = 1;
  return ::fcntl(table, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

Fd open_reader_table(const std::string& dir) {
  constexpr off_t bytes = off_t{max_readers + 8} * 64;
  check_file_size_limit(bytes);
  const auto path = dir + "/lock.mdb";
  if (const auto found = status_of(path); found && !S_ISREG(found->st_mode)) remove_tree(path);
  Fd table(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  // LMDB writes this file through a map, where a full disk would raise SIGBUS.
  check(table ? ::posix_fallocate(table.get(), 0, bytes) : errno);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; is_being_set_up(table.get()); std::this_thread::sleep_for(1ms)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw StoreError("another process has stopped while opening it", StoreError::busy);
    }
  }
  return table;
}

// The folder's writer lock is lost if somebody removes its file, but this one lasts as long as the
// data that it guards.
FileLock lock_data(const Store& store) {
  const auto found = status_of(store.dir() + "/data.mdb");
  if (!found || !S_ISREG(found->st_mode)) throw StoreError("its file is gone", StoreError::damaged);
  const auto keep_waiting = [](const LockHolder& holder, auto waited) {
    if (waited < patience) return true;
    throw StoreError(holder.name() + " is writing to it", StoreError::busy);
  };
  return FileLock::acquire(store.dir() + "/data.mdb", 0, keep_waiting).value_or(FileLock());
}

// LMDB calls every short write an input/output error. One more write tells what the cause was.
int cause_of_short_write(int fd, std::uint64_t unused_offset) {
  const std::string block(64 << 10, '\0');
  const auto written = ::pwrite(fd, block.data(), block.size(), static_cast<off_t>(unused_offset));
  if (written < 0) return errno;
  return written < std::ssize(block) ? ENOSPC : EIO;
}

}  // namespace

class Lmdb {
 public:
  Lmdb(const std::string& dir, std::uint64_t map_bytes) : table_(open_reader_table(dir)) {
    MDB_env* env = nullptr;
    check(mdb_env_create(&env));
    env_.reset(env);
    mdb_env_set_maxreaders(env, max_readers);
    mdb_env_set_mapsize(env, map_bytes);
    mdb_env_set_assert(
        env, [](MDB_env*, const char* what) { throw StoreError(what, StoreError::damaged); });
    // MDB_NOMETASYNC skips the second sync of a commit. A power cut can then lose the last commit,
    // but cannot corrupt the store.
    check(mdb_env_open(env, dir.c_str(), MDB_NOMETASYNC | MDB_NOTLS, 0666));
    ::fcntl(data_fd(), F_SETFD, FD_CLOEXEC);
    // LMDB's own lock belongs to the process, so an older hawk in this one would reset the table.
    set_lock(table_.get(), F_RDLCK, 0);
  }
  Lmdb(const Lmdb&) = delete;
  Lmdb& operator=(const Lmdb&) = delete;
  ~Lmdb() { set_lock(table_.get(), F_UNLCK, 0); }

  MDB_env* env() const { return env_.get(); }
  int data_fd() const {
    int fd = -1;
    mdb_env_get_fd(env(), &fd);
    return fd;
  }

 private:
  Fd table_;
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> env_{nullptr, mdb_env_close};
};

void create_store(const std::string& dir) {
  if (::mkdir(dir.c_str(), 0777) != 0) check(errno);
  check(mdb_env_sync(Lmdb(dir, spare_bytes).env(), 1));
}

Transaction::Transaction(const Store& store, std::uint64_t put_bytes)
    : Reader(store), lock_(lock_data(store)) {
  tree() = Tree(store.fd());
  tree().check_free_list();
  // At worst a transaction adds its puts and a copy of every page.
  const Meta& meta = tree().meta();
  worst_length_ = (2 * (((meta.last_page + 1) * meta.page_bytes()) + put_bytes)) + spare_bytes;
  check_file_size_limit(worst_length_);
  lmdb_ = std::make_unique<Lmdb>(store.dir(), worst_length_);
  // Clear the slots of readers that were killed. They would stop LMDB from reusing freed pages.
  mdb_reader_check(lmdb_->env(), nullptr);
  MDB_txn* txn = nullptr;
  check(mdb_txn_begin(lmdb_->env(), nullptr, 0, &txn));
  txn_.reset(txn);
  if (mdb_txn_id(txn) != meta.commit + 1) {
    throw StoreError("its lock file belongs to another version of it", StoreError::damaged);
  }
  check(mdb_dbi_open(txn, nullptr, 0, &table_));
}

Transaction::~Transaction() = default;

void Transaction::Abort::operator()(MDB_txn* txn) const {
  mdb_txn_abort(txn);
}

std::optional<std::string> Transaction::get(std::string_view key, bool* damaged) const {
  const auto change = changed_.find(key);
  if (change == changed_.end()) return Reader::get(key, damaged);
  if (!change->second) return std::nullopt;
  MDB_val name = to_value(key), value;
  check(mdb_get(txn_.get(), table_, &name, &value));
  return std::string(payload_of({static_cast<const char*>(value.mv_data), value.mv_size}));
}

Strings Transaction::keys(std::string_view prefix) const {
  Strings found = Reader::keys(prefix);
  std::erase_if(found, [&](const std::string& key) { return changed_.contains(key); });
  const auto unchanged = std::ssize(found);
  for (auto it = changed_.lower_bound(prefix); it != changed_.end(); ++it) {
    if (!it->first.starts_with(prefix)) break;
    if (it->second) found.push_back(it->first);
  }
  std::ranges::inplace_merge(found, found.begin() + unchanged);
  return found;
}

bool Transaction::contains(std::string_view key) const {
  const auto change = changed_.find(key);
  return change == changed_.end() ? Reader::contains(key) : change->second;
}

std::uint64_t Transaction::used_bytes() const {
  MDB_stat pages;
  check(mdb_stat(txn_.get(), table_, &pages));
  return (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) * pages.ms_psize;
}

void Transaction::put(std::string_view key, std::string_view value) {
  tree().check_for_put(key);
  MDB_val name = to_value(key), space{sealed_size(value), nullptr};
  if (space.mv_size >> 32 != 0) check(EFBIG);
  check(mdb_put(txn_.get(), table_, &name, &space, MDB_RESERVE));
  seal(key, value, static_cast<char*>(space.mv_data));
  changed_[std::string(key)] = true;
}

void Transaction::erase(std::string_view key) {
  tree().check_for_erase(key);
  MDB_val name = to_value(key);
  const int code = mdb_del(txn_.get(), table_, &name, nullptr);
  if (code != MDB_NOTFOUND) check(code);
  changed_[std::string(key)] = false;
}

// LMDB may count pages that it never writes, which would look like truncation. So the file is
// grown first, sparsely, and cut to its true length afterwards.
void Transaction::commit() {
  const int fd = lmdb_->data_fd();
  const auto resize = [&](std::uint64_t bytes) {
    return ::ftruncate(fd, static_cast<off_t>(bytes)) == 0 ? MDB_SUCCESS : errno;
  };
  check(resize(worst_length_));
  int code = mdb_txn_commit(txn_.release());
  if (code == EIO) code = cause_of_short_write(fd, worst_length_ - (spare_bytes / 2));
  const Meta newest = Meta::read_newest(fd);
  resize((newest.last_page + 1) * newest.page_bytes());
  check(code);
}

}  // namespace hawk::inline database
