#include <algorithm>

#include "hawk/cache.hpp"
#include "hawk/ext.hpp"
#include "modules/cache_admin/verify.hpp"
#include "modules/pch/prepared_files.hpp"
#include "util/format.hpp"

namespace hawk::cache {
namespace {

// The location of a context's cache, regardless of the cache mode.
struct Located {
  CacheLocation location;
  StoreFolder folder;
  std::uint64_t max_bytes;

  pch::PreparedFiles prepared_files() const { return {folder.path(), max_bytes}; }
  std::uint64_t disk_bytes() const { return folder.disk_bytes() + prepared_files().bytes(); }
};

template <class Action>
auto with_cache(const Context& context, const Action& action) {
  Session session(context);
  const auto settings = session.resolve({}).settings;
  const auto location = locate_cache(settings.text("cache.dir"), session.system);
  try {
    if (location.dir.empty()) throw Error(ErrorKind::input, location.problem);
    return action(Located{location, StoreFolder(location.dir), settings.bytes("cache.max_size")});
  } catch (const StoreError& error) {
    throw Error(ErrorKind::input,
                format_text("the cache in {} cannot be used ({}){}", quote(location.dir),
                            error.what(), error.damaged ? "; 'hawk cache verify' repairs it" : ""));
  }
}

std::vector<Usage> entries(const Transaction& txn) {
  return usages(txn, std::string(1, record_type::entry), 0);
}

// Lets `choose` erase records, then gives their space back.
Report shrink(const Located& cache, const std::function<void(Transaction&)>& choose) {
  if (!cache.folder.has_store()) return {};
  const auto writer = cache.folder.lock_writer();
  const auto store = cache.folder.open();
  if (!store) return {};
  const auto bytes_before = cache.disk_bytes();
  Report report;
  {
    Transaction txn(*store, 0);
    const auto count_before = entries(txn).size();
    choose(txn);
    report.kept = entries(txn).size();
    report.removed = count_before - report.kept;
    txn.commit();
  }
  cache.prepared_files().clear();
  cache.folder.replace([&](const auto& dir) { Store::create(dir, store.get()); });
  report.freed_bytes = bytes_before - std::min(bytes_before, cache.disk_bytes());
  return report;
}

}  // namespace

Stats stats(const Context& context) {
  return with_cache(context, [](const Located& cache) {
    Stats stats{cache.location.dir, cache.location.file_system, cache.location.problem};
    stats.max_bytes = cache.max_bytes;
    stats.disk_bytes = cache.disk_bytes();
    if (const auto store = cache.folder.open()) {
      for (const auto& usage : usages(Transaction(*store), "", 0)) {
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
    for (const auto& usage : store ? entries(Transaction(*store)) : std::vector<Usage>()) {
      const auto record = decode(Transaction(*store).get(usage.key).value_or(""));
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
  return with_cache(context,
                    [&](const Located& cache) { return verify_store(cache.folder, repair); });
}

Report prune(const Context& context, std::optional<std::chrono::seconds> unused_for) {
  return with_cache(context, [&](const Located& cache) {
    return shrink(cache, [&](Transaction& txn) {
      const auto max_bytes = cache.max_bytes;
      const auto cutoff = unused_for ? std::time(nullptr) - unused_for->count() : 0;
      for (const auto& usage : usages(txn, "", max_bytes)) {
        if (static_cast<time_t>(usage.time) <= cutoff) erase_record(txn, usage.key);
      }
      evict(txn, max_bytes, max_bytes);
    });
  });
}

// This only removes files, so it works on a full disk and on a damaged store.
Report clear(const Context& context) {
  return with_cache(context, [](const Located& cache) {
    if (!cache.folder.has_store()) return Report{};
    const auto writer = cache.folder.lock_writer();
    const auto bytes_before = cache.disk_bytes();
    Report report{.removed = count_entries(cache.folder)};
    cache.folder.discard();
    remove_tree(cache.folder.tier_folder());
    cache.prepared_files().clear();
    report.freed_bytes = bytes_before;
    return report;
  });
}

}  // namespace hawk::cache
