#include <algorithm>

#include "database/rebuild.hpp"
#include "database/usage.hpp"
#include "hawk/cache.hpp"
#include "hawk/ext.hpp"
#include "modules/pch/prepared_files.hpp"
#include "util/format.hpp"

namespace hawk::cache {
namespace {

// The location of a context's cache, regardless of the cache mode.
struct Located {
  CacheLocation location;
  StoreFolder folder;
  std::uint64_t max_bytes;
  const Diagnostics& diagnostics;

  FileLock lock_writer() const {
    return folder.lock_writer(StoreFolder::longest_wait, &diagnostics);
  }
  void repair() const {
    const auto writer = lock_writer();
    hawk::repair(folder);
  }
  pch::PreparedFiles prepared_files() const { return {folder.path(), max_bytes}; }
  std::uint64_t disk_bytes() const { return folder.disk_bytes() + prepared_files().bytes(); }
};

// The action runs again, on the repaired store, if it meets damage.
template <class Action>
auto with_cache(const Context& context, const Action& action) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  const auto location = locate_cache(settings.text("cache.dir"), session.system);
  if (location.dir.empty()) throw Error(ErrorKind::input, location.problem);
  const Located cache{location, StoreFolder(location.dir), settings.bytes("cache.max_size"),
                      session.diagnostics};
  try {
    try {
      return action(cache);
    } catch (const StoreError& error) {
      if (error.cause != StoreError::damaged) throw;
    }
    cache.repair();
    return action(cache);
  } catch (const StoreError& error) {
    throw Error(ErrorKind::input, format_text("the cache in {} cannot be used ({}); {}",
                                              quote(location.dir), error.what(), error.advice()));
  }
}

std::vector<Usage> entries(const Reader& reader) {
  return usages(reader, std::string(1, record_type::entry), 0);
}

std::uint64_t count_entries(const StoreFolder& folder) try {
  const auto store = folder.open();
  return store ? Reader(*store).keys({&record_type::entry, 1}).size() : 0;
} catch (const StoreError&) {
  return 0;
}

// It counts the whole entries in `report` as far as it gets.
bool is_whole(const Located& cache, Report& report) try {
  const auto store = cache.folder.open();
  if (!store) return true;
  bool has_damaged_record = false;
  const Reader reader(*store);
  for (const auto& key : reader.keys("")) {
    report.kept += reader.get(key, &has_damaged_record) && key.starts_with(record_type::entry);
  }
  // No page may be reused while all of them are counted.
  const auto writer = store->is_writable() ? cache.lock_writer() : FileLock();
  Tree(store->fd()).check_all();
  return !has_damaged_record;
} catch (const StoreError& error) {
  if (error.cause != StoreError::damaged) throw;
  return false;
}

// The keys of the records that pruning removes, in order.
Strings choose_unwanted(const Store& store, std::uint64_t max_bytes, std::time_t cutoff) {
  // The transaction is never committed. It tells how much room each removal would give.
  Transaction txn(store, 0);
  auto keys = txn.keys("");
  for (const auto& usage : usages(txn, "", max_bytes)) {
    if (static_cast<std::time_t>(usage.time) <= cutoff) erase_record(txn, usage.key);
  }
  evict(txn, max_bytes, max_bytes);
  std::erase_if(keys, [&](const std::string& key) { return txn.contains(key); });
  return keys;
}

void remove_records(const StoreFolder& folder, const FileLock& writer, const Store& store,
                    const Strings& keys) {
  const auto has_room_for_copy = [&] {
    try {
      rebuild(folder, [&](std::string_view key) { return !std::ranges::binary_search(keys, key); });
      return true;
    } catch (const StoreError& error) {
      if (error.cause != StoreError::full) throw;
      return false;
    }
  };
  if (has_room_for_copy() || keys.empty()) return;
  release_space(store, keys);
  if (has_room_for_copy()) return;
  StoreFolder::write(writer, store, 0, [&](Transaction& txn) {
    for (const auto& key : keys) txn.erase(key);
  });
}

}  // namespace

Stats stats(const Context& context) {
  return with_cache(context, [](const Located& cache) {
    Stats stats{cache.location.dir, cache.location.file_system, cache.location.problem};
    stats.max_bytes = cache.max_bytes;
    stats.disk_bytes = cache.disk_bytes();
    if (const auto store = cache.folder.open()) {
      for (const auto& usage : usages(Reader(*store), "", 0)) {
        stats.entries += usage.key.starts_with(record_type::entry);
        stats.bytes += usage.bytes;
      }
      if (!store->is_writable()) {
        stats.problem = format_text(
            "{} is read-only, so nothing new is stored; set cache.dir to a writable folder",
            quote(cache.location.dir));
      }
    }
    return stats;
  });
}

std::vector<Item> list(const Context& context) {
  return with_cache(context, [](const Located& cache) {
    std::vector<Item> items;
    const auto store = cache.folder.open();
    for (const auto& usage : store ? entries(Reader(*store)) : std::vector<Usage>()) {
      const auto record = decode(Reader(*store).get(usage.key).value_or(""));
      if (!record || record->plugin.empty()) continue;
      items.push_back({hex(usage.key.substr(1, 32)), record->source, record->plugin, record->archs,
                       usage.bytes,
                       std::chrono::system_clock::from_time_t(static_cast<time_t>(usage.time))});
    }
    std::ranges::reverse(items);
    return items;
  });
}

Report verify(const Context& context, bool repair) {
  return with_cache(context, [&](const Located& cache) {
    Report report;
    report.damaged = !is_whole(cache, report);
    if (report.damaged && repair) {
      cache.repair();
      report.kept = count_entries(cache.folder);
    }
    return report;
  });
}

Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for) {
  return with_cache(context, [&](const Located& cache) {
    if (!cache.folder.has_store()) return Report{};
    const auto writer = cache.lock_writer();
    const auto store = cache.folder.open();
    if (!store) return Report{};
    const auto bytes_before = cache.disk_bytes(), count_before = count_entries(cache.folder);
    const auto cutoff = unused_for ? std::time(nullptr) - unused_for->count() : 0;
    cache.prepared_files().clear();
    remove_records(cache.folder, writer, *store, choose_unwanted(*store, cache.max_bytes, cutoff));
    Report report{.kept = count_entries(cache.folder)};
    report.removed = count_before - std::min(count_before, report.kept);
    report.freed_bytes = bytes_before - std::min(bytes_before, cache.disk_bytes());
    return report;
  });
}

// This only removes files, so it works on a full disk and on a damaged store.
Report clear(const Context& context) {
  return with_cache(context, [](const Located& cache) {
    if (!status_of(cache.folder.path())) return Report{};
    const Report report{.removed = count_entries(cache.folder), .freed_bytes = cache.disk_bytes()};
    cache.folder.discard();
    remove_tree(cache.folder.tier_folder());
    cache.prepared_files().clear();
    return report;
  });
}

}  // namespace hawk::cache
