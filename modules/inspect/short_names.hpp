#pragma once

#include "hawk/result.hpp"
#include "util/text.hpp"

namespace hawk::inspection {

/// Shortens each name to about `width` bytes, and keeps the words at which it differs from the
/// others. Names that differ still do afterwards.
Strings short_names(const Strings& names, std::size_t width);
/// The kernels' names, with their parameters where only those tell them apart.
Strings distinct_names(const std::vector<const Kernel*>& kernels);

}  // namespace hawk::inspection
