// Decides whether a candidate's float is close enough to the default config's.
#pragma once

#include <cstddef>

namespace hawk::tuning {

/// The tolerance is well above the error that comes from summing in a different order.
inline double default_tolerance(std::size_t bytes) {
  return bytes >= 8 ? 1e-9 : bytes == 4 ? 1e-4 : 1e-2;
}

/// `typical` is the magnitude of the other values in the output. It widens the tolerance, because a
/// sum that cancels keeps the rounding error of its terms.
inline bool is_close(double expected, double found, double tolerance, double typical) {
  if (expected == found || (__builtin_isnan(expected) && __builtin_isnan(found))) return true;
  return __builtin_isfinite(expected) &&
         __builtin_fabs(found - expected) <= tolerance * (__builtin_fabs(expected) + typical);
}

}  // namespace hawk::tuning
