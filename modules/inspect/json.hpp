// The JSON that the command prints, and that the Python package makes its results of.
#pragma once

#include "modules/bundle/entry_json.hpp"
#include "modules/inspect/difference.hpp"

namespace hawk::inspection {

/// `most` limits the lists of kernels.
Json describe(const Survey& survey, std::optional<std::size_t> most);
Json describe(const Difference& difference, const Versions<const Survey*>& surveys,
              std::optional<std::size_t> most);

}  // namespace hawk::inspection
