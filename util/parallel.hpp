// Sharing a loop among threads.
#pragma once

#include <cstddef>
#include <functional>

namespace hawk {

/// The usable cores, or fewer if OMP_NUM_THREADS says so, as launchers of many ranks do.
unsigned default_threads();
/// The same for this many usable cores.
unsigned threads_for(unsigned cores);

/// Calls `work` with each index below `count`, on this thread and up to `threads - 1` others. The
/// first exception is thrown here, and no further index is begun. Safe across fork.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace hawk
