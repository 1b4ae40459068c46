// A candidate that skips work goes unnoticed on zeros, or if the output holds the answer already.
// For such arrays, the tuner makes a second data set, on which the default config's work shows.
#pragma once

#include "modules/tune/saved_arrays.hpp"

namespace hawk::tuning {

/// Fills the varied data set, after a run on the given one has been recorded. `record` runs the
/// default config on the varied set, and returns whether that worked. Returns false if no varied
/// set is needed, or none was found that works. Otherwise its run is the last that was recorded.
bool vary_data(const SavedArrays& arrays, const std::vector<std::size_t>& compared,
               const std::function<bool()>& record);

}  // namespace hawk::tuning
