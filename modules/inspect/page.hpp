#pragma once

#include "modules/inspect/survey.hpp"

namespace hawk::inspection {

/// Writes one HTML page that needs no other file.
void write_page(const Survey& survey, std::optional<std::size_t> most_kernels,
                const std::string& path);

}  // namespace hawk::inspection
