// A step's records in the cache.
#pragma once

#include "build/step.hpp"

namespace hawk {

/// The stored result whose inputs all still hold, if there is one.
std::optional<Record> look_up(const Step& step, FileView& files);
/// Stores a result, and the step's facts for explaining later misses.
void store(const Step& step, Record& record);

/// The keys of the entries for a build key, one for each state of the headers.
Strings state_keys(Cache& cache, const Digest& key, const Digest& place);
/// The start of the keys of this kernel's history records. A build key follows.
std::string history_prefix(const Step& step);

}  // namespace hawk
