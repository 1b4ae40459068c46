#include "core/store/cache.hpp"

#include "core/store/usage.hpp"
#include "util/format.hpp"

namespace hawk::inline core::inline store {

Cache::Cache(CacheLocation location, CacheMode mode, std::uint64_t max_bytes, Memo& memo,
             Warnings& warnings, TrimFiles trim_files)
    : location_(std::move(location)),
      folder_(location_.dir),
      max_bytes_(max_bytes),
      memo_(memo),
      warnings_(warnings),
      trim_files_(trim_files),
      mode_(location_.dir.empty() ? CacheMode::off : mode) {
  // On a cluster a remote home is the normal state, and not worth a line from every run.
  if (!location_.problem.empty() && !(location_.is_remote && folder_.has_store())) {
    warn("cache-relocated", location_.problem);
  }
}

Cache::~Cache() {
  if (to_put_.empty() && to_touch_.empty() && to_erase_.empty()) return;
  try {
    if (!can_store()) return;
    if (const auto lock = folder_.try_lock_writer()) write({});
  } catch (const std::exception&) {
    return;  // A later call can do without these writes.
  }
}

std::shared_ptr<Store> Cache::store() {
  const std::lock_guard lock(mutex_);
  if (store_) return store_;
  try {
    if (mode_ != CacheMode::off) store_ = folder_.open();
    if (!store_ && mode_ == CacheMode::on) {
      const auto writer = folder_.lock_writer();
      store_ = open_or_create();
    }
  } catch (const StoreError& error) {
    fail(error);
  }
  return store_;
}

std::shared_ptr<Store> Cache::open_or_create() {
  if (!folder_.has_store()) folder_.replace([](const auto& dir) { Store::create(dir); });
  auto store = folder_.open();
  if (!store) throw StoreError("it was removed");
  return store;
}

bool Cache::can_store() {
  const std::lock_guard lock(mutex_);
  return store() && mode_ == CacheMode::on && store_->is_writable();
}

// Damage is mended by starting afresh, once. Anything else ends this call's use of the cache.
void Cache::fail(const StoreError& error) {
  const std::lock_guard lock(mutex_);
  has_failed_ = true;
  const auto broken = std::exchange(store_, nullptr);
  const auto cache = "the cache in " + quote(location_.dir);
  try {
    if (!error.damaged || mode_ != CacheMode::on || std::exchange(has_reset_, true)) throw error;
    const auto writer = folder_.lock_writer();
    try {
      store_ = folder_.open();
    } catch (const StoreError& again) {
      if (!again.damaged) throw;
    }
    // Another process may have replaced it already.
    if (!store_ || store_ == broken) {
      folder_.replace([](const auto& dir) { Store::create(dir); });
      store_ = folder_.open();
    }
    warn("cache-repaired",
         format_text("{} was damaged ({}) and has been emptied", cache, error.what()));
  } catch (const StoreError& lasting) {
    store_ = nullptr;
    mode_ = CacheMode::off;
    warn("cache-unavailable",
         format_text("{} cannot be used ({}); mend that or set cache.dir to another folder", cache,
                     lasting.what()));
  }
}

void Cache::warn(const char* name, const std::string& message) {
  if (!has_warned_.exchange(true)) warnings_.add({name, message});
}

void Cache::read(const std::function<void(const Transaction&)>& action) {
  try {
    if (const auto current = store()) action(Transaction(*current));
  } catch (const StoreError& error) {
    fail(error);
  }
}

Strings Cache::keys(std::string_view prefix) {
  Strings found;
  read([&](const auto& txn) {
    txn.for_each_key(prefix, [&](auto key) { found.emplace_back(key); });
  });
  return found;
}

std::optional<std::string> Cache::get(const std::string& key) {
  std::optional<std::string> value;
  bool damaged = false;
  read([&](const Transaction& txn) { value = txn.get(key, &damaged); });
  if (damaged) {
    const std::lock_guard lock(mutex_);
    to_erase_.insert(key);
    warn("cache-repaired",
         format_text("a damaged record in {} was not used", quote(location_.dir)));
  }
  return value;
}

void Cache::touch(const std::string& key) {
  bool is_due = false;
  read([&](const Transaction& txn) { is_due = needs_touch(txn, key, max_bytes_); });
  const std::lock_guard lock(mutex_);
  if (is_due) to_touch_.insert(key);
}

std::optional<std::string> Cache::get_memo(const std::string& key) {
  {
    const std::lock_guard lock(memo_.mutex);
    if (const auto found = memo_.values.find(key); found != memo_.values.end())
      return found->second;
  }
  auto value = get(key);
  if (value) touch(key);
  return value;
}

void Cache::put_memo(const std::string& key, const std::string& value) {
  const std::scoped_lock lock(mutex_, memo_.mutex);
  if (memo_.values.size() > 10'000) memo_.values.clear();
  memo_.values[key] = to_put_[key] = value;
}

void Cache::put_deferred(const std::string& key, std::string value) {
  const std::lock_guard lock(mutex_);
  to_put_[key] = std::move(value);
}

Condition Cache::is_unchanged() const {
  const auto file = folder_.path() + "/current/data.mdb";
  const auto status = status_of(file);
  return {file, Condition::stamp, std::string((status ? Stamp::of(*status) : Stamp()).bytes())};
}

std::optional<FileLock> Cache::try_lock(std::string_view digest) {
  try {
    if (can_store()) {
      auto lock = folder_.try_lock_key(digest);
      // The last holder may have stored its result in a store that replaced ours.
      const std::lock_guard guard(mutex_);
      if (lock) store_ = folder_.open();
      return lock;
    }
  } catch (const StoreError& error) {
    fail(error);
  }
  return FileLock();
}

void Cache::put(const std::vector<Put>& records) {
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
  // After damage, the second try goes into the fresh store.
  for (int attempt = 0; attempt < 2 && mode_ == CacheMode::on; ++attempt) {
    try {
      const auto writer = folder_.lock_writer();
      return write(records);
    } catch (const StoreError& error) {
      fail(error);
    }
  }
}

void Cache::write(const std::vector<Put>& records) {
  store_ = open_or_create();
  const auto room = max_bytes_ - (trim_files_ ? trim_files_(folder(), max_bytes_) : 0);
  std::uint64_t bytes = 0;
  for (const auto& record : records) bytes += record.value.size();
  for (const auto& [key, value] : to_put_) bytes += value.size() + 512;
  {
    Transaction txn(*store_, bytes + (512 * to_touch_.size()));
    for (const auto& key : std::exchange(to_erase_, {})) erase_record(txn, key);
    for (const auto& key : std::exchange(to_touch_, {})) touch_record(txn, key);
    for (const auto& [key, value] : std::exchange(to_put_, {})) put_record(txn, key, value);
    for (const auto& [key, value, group_length, group_limit] : records) {
      put_record(txn, key, value);
      if (group_length == 0) continue;
      const auto group = usages(txn, key.substr(0, group_length), max_bytes_);
      for (std::size_t i = 0; i + group_limit < group.size(); ++i) erase_record(txn, group[i].key);
    }
    // Evicting a fifth at a time keeps the scan rare.
    if (txn.used_bytes() > room / 10 * 9) evict(txn, room / 10 * 7, max_bytes_);
    txn.commit();
  }
  // LMDB reuses free pages but never gives them back, and a large value needs them in one run.
  if (!records.empty() && store_->disk_bytes() > room / 4 * 5) {
    folder_.replace([&](const auto& dir) { Store::create(dir, store_.get()); });
    store_ = folder_.open();
  }
}

}  // namespace hawk::inline core::inline store
