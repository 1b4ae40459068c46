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
  for (const auto& usage : usages(txn, "", max_bytes)) {
    if (txn.used_bytes() <= target_bytes) return;
    erase_record(txn, usage.key);
  }
}

}  // namespace hawk::inline database
