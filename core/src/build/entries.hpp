// A step's records in the cache.
#pragma once

#include "build/step.hpp"

namespace hawk {

/// The stored result whose inputs all still hold, if there is one.
std::optional<Record> look_up(const Step& step, FileView& files);
/// Stores the results of steps that have one cache, and their facts for explaining later misses.
void store(const std::vector<Step*>& steps);
/// The right to build or fetch it on this machine. Empty if somebody else has it.
std::optional<FileLock> try_lock(const Step& step);

/// The keys of the entries for a build key, one for each state of the headers.
Strings state_keys(Cache& cache, const Digest& key, const Digest& place);
/// The start of the keys of this kernel's history records. A build key follows.
std::string history_prefix(const Step& step);

}  // namespace hawk
