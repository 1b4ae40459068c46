#pragma once

#include "cache/store_folder.hpp"
#include "hawk/cache.hpp"

namespace hawk {

/// Checks every page and record, and to repair replaces the store with its whole records. A
/// damaged page can crash its reader, so this process reads none. Throws StoreError.
cache::Report verify_store(const StoreFolder& folder, bool repair);
/// The entries that can be reached, counted with the same care.
std::uint64_t count_entries(const StoreFolder& folder);

}  // namespace hawk
