// Decides whether a candidate's numbers are close enough to the expected ones.
#pragma once

#include <map>

#include "hawk/arguments.hpp"

namespace hawk::tuning {

/// The relative tolerance of each floating type.
class Tolerances {
 public:
  /// Reads `autotune_tolerance`, such as "1e-3" or "float16=1e-3,float32=0". Throws a setting
  /// error.
  explicit Tolerances(std::string_view text);

  /// A complex type has the tolerance of its parts, unless it was given its own.
  double of(const DType& dtype) const;

 private:
  std::map<std::string, double> by_name_;
};

/// `typical` is the magnitude of the other values in the output. It widens the tolerance, because a
/// sum that cancels keeps the rounding error of its terms.
bool is_close(long double expected, long double found, double tolerance, long double typical);

/// Describes where an array first differs from the expected one. Returns an empty string if the
/// arrays agree.
std::string first_difference(const DType& dtype, std::string_view expected, std::string_view found,
                             const Tolerances& tolerances);

}  // namespace hawk::tuning
