#include "database/changes.hpp"

#include "database/usage.hpp"

namespace hawk::inline database {

bool PendingChanges::commit(const FileLock& writer, const Store& store,
                            const std::vector<Put>& records, std::uint64_t room,
                            std::uint64_t max_bytes) {
  std::uint64_t bytes = 512 * (to_touch.size() + to_put.size());
  for (const auto& record : records) bytes += record.value.size();
  for (const auto& [key, value] : to_put) bytes += value.size();
  bool is_sparse = false;
  StoreFolder::write(writer, store, bytes, [&](Transaction& txn) {
    for (const auto& key : std::exchange(to_erase, {})) erase_record(txn, key);
    for (const auto& key : std::exchange(to_touch, {})) touch_record(txn, key);
    for (const auto& [key, value] : std::exchange(to_put, {})) put_record(txn, key, value);
    for (const auto& [key, value, group_length, group_limit] : records) {
      put_record(txn, key, value);
      if (group_length == 0) continue;
      const auto group = usages(txn, key.substr(0, group_length), max_bytes);
      for (std::size_t i = 0; i + group_limit < group.size(); ++i) erase_record(txn, group[i].key);
    }
    is_sparse = make_room(txn, room, max_bytes);
  });
  return is_sparse;
}

}  // namespace hawk::inline database
