#include "core/store/local_cache.hpp"

#include "database/rebuild.hpp"
#include "database/usage.hpp"
#include "util/format.hpp"

namespace hawk::inline core::inline store {
namespace {

// How long a call that may still be a hit waits for a writer.
constexpr std::chrono::milliseconds moment(400);

}  // namespace

LocalCache::LocalCache(CacheLocation location, CacheMode mode, std::uint64_t max_bytes, Memo& memo,
                       Diagnostics& diagnostics, TrimFiles trim_files)
    : location_(std::move(location)),
      folder_(location_.dir),
      max_bytes_(max_bytes),
      memo_(memo),
      diagnostics_(diagnostics),
      trim_files_(trim_files),
      mode_(location_.dir.empty() ? CacheMode::off : mode) {
  // On a cluster a remote home is the normal state, and not worth a line from every run.
  if (!location_.problem.empty() && !(location_.is_remote && folder_.has_store())) {
    warn("cache-relocated", location_.problem);
  }
}

LocalCache::~LocalCache() {
  if (pending_.is_empty()) return;
  try {
    if (can_store()) write(folder_.lock_writer(std::chrono::seconds(0)), {});
  } catch (const StoreError& error) {
    if (error.cause == StoreError::damaged) fail(error, CacheMode::off);
  } catch (const std::exception&) {
    return;  // A later call can do without these writes.
  }
}

std::shared_ptr<Store> LocalCache::store() {
  const std::lock_guard lock(mutex_);
  try {
    if (!store_ && mode_ != CacheMode::off) store_ = folder_.open();
  } catch (const StoreError& error) {
    fail(error, CacheMode::off);
  }
  return store_;
}

bool LocalCache::can_store() {
  const std::lock_guard lock(mutex_);
  const auto current = store();
  return mode_ == CacheMode::on && (!current || current->is_writable());
}

void LocalCache::repair_once(const StoreError& damage) {
  if (mode_ != CacheMode::on || std::exchange(has_repaired_, true)) throw damage;
  const auto writer = folder_.lock_writer(moment);
  // Another process may have replaced it already.
  if (folder_.is_current(store_.get())) repair(folder_);
  store_ = folder_.open();
  warn("cache-repaired", format_text("the cache in {} was damaged ({}), and what was whole is kept",
                                     quote(location_.dir), damage.what()));
}

// Damage is repaired. Anything else limits what the rest of this call does with the cache.
void LocalCache::fail(const StoreError& error, CacheMode what_is_left) {
  const std::lock_guard lock(mutex_);
  has_failed_ = true;
  try {
    if (error.cause != StoreError::damaged) throw error;
    repair_once(error);
  } catch (const StoreError& lasting) {
    mode_ = std::max(mode_, what_is_left);
    if (mode_ == CacheMode::off) store_ = nullptr;
    warn("cache-unavailable",
         format_text("the cache in {} cannot be {} ({}); {}", quote(location_.dir),
                     mode_ == CacheMode::off ? "used" : "written", lasting.what(),
                     lasting.advice()));
  }
}

void LocalCache::warn(const char* name, const std::string& message) {
  if (!has_warned_.exchange(true)) diagnostics_.warnings.add({name, message});
}

void LocalCache::read(const std::function<void(const Reader&)>& action) {
  // After damage, the second try reads the repaired store.
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      if (const auto current = store()) action(Reader(*current, Reader::keeping_pages));
      return;
    } catch (const StoreError& error) {
      fail(error, CacheMode::off);
    }
  }
}

Strings LocalCache::keys(std::string_view prefix) {
  Strings found;
  read([&](const Reader& reader) { found = reader.keys(prefix); });
  return found;
}

std::optional<std::string> LocalCache::get(const std::string& key) {
  std::optional<std::string> value;
  bool damaged = false;
  read([&](const Reader& reader) { value = reader.get(key, &damaged); });
  if (damaged) {
    const std::lock_guard lock(mutex_);
    pending_.to_erase.insert(key);
    warn("cache-repaired",
         format_text("a damaged record in {} was not used", quote(location_.dir)));
  }
  return value;
}

void LocalCache::touch(const std::string& key) {
  bool is_due = false;
  read([&](const Reader& reader) { is_due = needs_touch(reader, key, max_bytes_); });
  const std::lock_guard lock(mutex_);
  if (is_due) pending_.to_touch.insert(key);
}

std::optional<std::string> LocalCache::get_memo(const std::string& key) {
  if (auto kept = memo_.get(key)) return kept;
  auto value = get(key);
  if (value) touch(key);
  return value;
}

void LocalCache::put_memo(const std::string& key, const std::string& value) {
  memo_.put(key, value);
  put_deferred(key, value);
}

void LocalCache::put_deferred(const std::string& key, std::string value) {
  const std::lock_guard lock(mutex_);
  pending_.to_put[key] = std::move(value);
}

std::optional<FileLock> LocalCache::try_lock(const std::string& digest, LockHolder* holder) {
  try {
    if (can_store()) {
      LockHolder unused;
      auto lock = folder_.try_lock_key(digest, holder ? *holder : unused);
      // The last holder may have stored its result in a store that replaced ours.
      const std::lock_guard guard(mutex_);
      if (lock) store_ = nullptr;
      return lock;
    }
  } catch (const StoreError& error) {
    fail(error, CacheMode::read_only);
  }
  return FileLock();
}

void LocalCache::put(const std::vector<Put>& records, bool is_worth_waiting) {
  const std::lock_guard lock(mutex_);
  if (!can_store()) {
    if (mode_ != CacheMode::on) return;
    return warn(
        "cache-unavailable",
        format_text("the cache in {} is read-only, so nothing new is stored; set cache.dir or "
                    "cache.mode",
                    quote(location_.dir)));
  }
  if (records.front().value.size() > max_bytes_ / 2) {
    return warn("cache-too-small", "a result was not stored, as it is over half of cache.max_size");
  }
  // After damage, the second try goes into the repaired store.
  const auto patience = is_worth_waiting ? StoreFolder::longest_wait : moment;
  for (int attempt = 0; attempt < 2 && mode_ == CacheMode::on; ++attempt) {
    try {
      return write(folder_.lock_writer(patience, &diagnostics_), records);
    } catch (const StoreError& error) {
      if (error.cause == StoreError::busy && !is_worth_waiting) return;
      fail(error, CacheMode::read_only);
    }
  }
}

void LocalCache::write(const FileLock& writer, const std::vector<Put>& records) {
  store_ = nullptr;
  store_ = folder_.open_or_create();
  const auto room = max_bytes_ - (trim_files_ ? trim_files_(folder(), max_bytes_) : 0);
  const bool is_sparse = pending_.commit(writer, *store_, records, room, max_bytes_);
  if (!is_sparse && (records.empty() || !is_oversized(*store_, room))) return;
  rebuild(folder_);
  store_ = nullptr;
}

}  // namespace hawk::inline core::inline store
