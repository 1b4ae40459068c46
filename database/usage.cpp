//   usage := 1:clock 2:time 3:bytes
//   clock := 1:clock
#include "database/usage.hpp"

#include <algorithm>
#include <ctime>

#include "database/record_types.hpp"
#include "util/fields.hpp"

namespace hawk::inline database {
namespace {

constexpr std::string_view clock_key(&record_type::clock, 1);

std::string usage_key(std::string_view key) {
  return record_type::usage + std::string(key);
}

// A missing or damaged row reads as never used.
Usage read_row(const Reader& reader, std::string_view row_key) {
  Usage usage{std::string(row_key.substr(1))};
  const auto row = reader.get(row_key).value_or("");
  try {
    for (FieldReader field(row); field.next();) {
      if (field.tag() == 1) usage.clock = field.number();
      if (field.tag() == 2) usage.time = field.number();
      if (field.tag() == 3) usage.bytes = field.number();
    }
  } catch (const UnreadableRecord&) {
    usage.clock = 0;
  }
  return usage;
}

void write_row(Transaction& txn, std::string_view key, std::uint64_t clock, std::uint64_t bytes) {
  txn.put(usage_key(key),
          FieldWriter().number(1, clock).number(2, std::time(nullptr)).number(3, bytes).take());
}

// The key is stored twice, in the record and in its usage.
std::uint64_t least_bytes(const Usage& usage) {
  return usage.bytes + (2 * usage.key.size());
}

// Erases records until the pages in use are at most `target_bytes`, or until `most_bytes` of them
// are gone, and returns true in the second case. LMDB frees a page only when it is nearly empty. So
// to go by the pages alone would erase nearly all of the records that are small enough to share
// one.
bool erase_first(Transaction& txn, const std::vector<Usage>& records, std::uint64_t target_bytes,
                 std::uint64_t most_bytes) {
  std::uint64_t erased_bytes = 0;
  for (const auto& usage : records) {
    if (txn.used_bytes() <= target_bytes) return false;
    if (erased_bytes >= most_bytes) return true;
    erase_record(txn, usage.key);
    erased_bytes += least_bytes(usage);
  }
  return false;
}

}  // namespace

bool is_evictable(std::string_view key) {
  return key.front() >= 'a' && key.front() <= 'z';
}

std::vector<Usage> usages(const Reader& reader, std::string_view prefix, std::uint64_t max_bytes) {
  std::vector<Usage> all;
  for (const auto& key : reader.keys(usage_key(prefix))) all.push_back(read_row(reader, key));
  // A history outlives its entry by half a turn, so that a miss can say "evicted".
  std::ranges::sort(all, {}, [&](const Usage& usage) {
    return usage.clock + (usage.key.starts_with(record_type::history) ? max_bytes / 2 : 0);
  });
  return all;
}

Strings latest_keys(const Reader& reader, std::string_view prefix, std::size_t count) {
  Strings keys;
  for (auto all = usages(reader, prefix, 0); !all.empty() && keys.size() < count; all.pop_back()) {
    keys.push_back(std::move(all.back().key));
  }
  return keys;
}

bool needs_touch(const Reader& reader, std::string_view key, std::uint64_t max_bytes) {
  const auto usage = read_row(reader, usage_key(key));
  return read_row(reader, clock_key).clock > usage.clock + (max_bytes / 64) ||
         static_cast<std::uint64_t>(std::time(nullptr)) > usage.time + 3600;
}

void put_record(Transaction& txn, std::string_view key, std::string_view value) {
  // With what a record costs beside its value, so that tiny ones turn the clock too.
  const auto clock = read_row(txn, clock_key).clock + value.size() + 512;
  txn.put(clock_key, FieldWriter().number(1, clock).take());
  txn.put(key, value);
  if (is_evictable(key)) write_row(txn, key, clock, value.size());
}

void touch_record(Transaction& txn, std::string_view key) {
  if (!txn.contains(key)) return;
  // The size comes from the row if there is one, as the value may be large.
  auto bytes = read_row(txn, usage_key(key)).bytes;
  if (bytes == 0) bytes = txn.get(key).value_or("").size();
  write_row(txn, key, read_row(txn, clock_key).clock + 1, bytes);
}

void erase_record(Transaction& txn, std::string_view key) {
  txn.erase(key);
  txn.erase(usage_key(key));
}

void evict(Transaction& txn, std::uint64_t target_bytes, std::uint64_t max_bytes) {
  if (const auto used = txn.used_bytes(); used > target_bytes) {
    erase_first(txn, usages(txn, "", max_bytes), target_bytes, used - target_bytes);
  }
}

bool make_room(Transaction& txn, std::uint64_t room, std::uint64_t max_bytes) {
  const auto used = txn.used_bytes();
  if (used <= room / 10 * 9) return false;
  // Evicting a fifth at a time keeps the scan rare.
  const auto target_bytes = room / 10 * 7;
  const auto all = usages(txn, "", max_bytes);
  std::uint64_t stored = 0;
  for (const auto& usage : all) stored += least_bytes(usage);
  const auto percent = 100 - (100 * target_bytes / used);
  const bool is_cut_short = erase_first(txn, all, target_bytes, stored * percent / 100);
  return is_cut_short && txn.used_bytes() > room / 10 * 8;
}

}  // namespace hawk::inline database
