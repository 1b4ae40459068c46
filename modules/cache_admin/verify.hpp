#pragma once

#include "hawk/cache.hpp"
#include "hawk/ext.hpp"

namespace hawk::cache {

/// Checks every page and record. With `repair`, replaces a damaged store with a copy of its intact
/// records. A damaged page can crash its reader, so child processes do all the reading. Throws
/// StoreError.
Report verify_store(const StoreFolder& folder, bool repair);
/// Counts the entries that can be reached. This also reads the store only in a child process.
std::uint64_t count_entries(const StoreFolder& folder);

}  // namespace hawk::cache
