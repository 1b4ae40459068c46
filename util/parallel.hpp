// Runs the iterations of a loop on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace hawk {

/// Returns the number of usable cores, or OMP_NUM_THREADS if that is lower. Launchers that start
/// many ranks set that variable.
unsigned default_threads();
/// Returns what default_threads would on a machine with this many usable cores.
unsigned threads_for(unsigned cores);

/// Calls `work` with each index below `count`, on this thread and up to `threads - 1` others. After
/// an exception no further index is started, and the first exception is rethrown here. It is safe
/// to call after a fork.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace hawk
