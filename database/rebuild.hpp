#pragma once

#include "database/store_folder.hpp"

namespace hawk::inline database {

using KeyFilter = std::function<bool(std::string_view key)>;

/// Replaces the folder's store by a compact one, with those of its whole records that `keeps`
/// accepts. The old one may be damaged in any way. The caller must hold the writer's lock. Throws
/// StoreError, and has then changed nothing.
void rebuild(const StoreFolder& folder, const KeyFilter& keeps = {});
/// Rebuilds a damaged store. On a full disk it keeps only the records that are never evicted.
void repair(const StoreFolder& folder);
/// Gives the file system the space of these records' values at once, without needing any itself.
/// The records are damaged afterwards, and the caller must erase them.
void release_space(const Store& store, const Strings& keys);

/// Whether the store's file is so far over `room` bytes that it should be rebuilt.
bool is_oversized(const Store& store, std::uint64_t room);

}  // namespace hawk::inline database
