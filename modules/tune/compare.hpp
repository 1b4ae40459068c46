#pragma once

#include <optional>

#include "hawk/arguments.hpp"

namespace hawk::tuning {

/// Where an array's items differ from the expected ones, in words; or nothing.
std::string first_difference(const DType& dtype, std::string_view expected, std::string_view found,
                             std::optional<double> tolerance);

}  // namespace hawk::tuning
