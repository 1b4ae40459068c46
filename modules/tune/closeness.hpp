// When a candidate's float counts as the default config's.
#pragma once

#include <cstddef>

namespace hawk::tuning {

/// Well above what summing in another order changes.
inline double default_tolerance(std::size_t bytes) {
  return bytes >= 8 ? 1e-9 : bytes == 4 ? 1e-4 : 1e-2;
}

/// `typical` is the size of the values around it, since a sum that cancels keeps their error.
inline bool is_close(double expected, double found, double tolerance, double typical) {
  if (expected == found || (__builtin_isnan(expected) && __builtin_isnan(found))) return true;
  return __builtin_isfinite(expected) &&
         __builtin_fabs(found - expected) <= tolerance * (__builtin_fabs(expected) + typical);
}

}  // namespace hawk::tuning
