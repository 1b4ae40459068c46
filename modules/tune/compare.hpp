#pragma once

#include <optional>

#include "hawk/arguments.hpp"

namespace hawk::tuning {

/// Describes where an array first differs from the expected one. Returns an empty string if the
/// arrays agree.
std::string first_difference(const DType& dtype, std::string_view expected, std::string_view found,
                             std::optional<double> tolerance);

}  // namespace hawk::tuning
