// What `hawk inspect` prints for people.
#pragma once

#include "modules/inspect/difference.hpp"

namespace hawk::cli {

inline constexpr std::size_t usual_lines = 10;

std::string survey_text(const inspection::Survey& survey, const inspection::KernelChoice& choice);
std::string difference_text(const inspection::Difference& difference,
                            const inspection::Versions<const inspection::Survey*>& surveys,
                            std::optional<std::size_t> most_lines);

/// Says that a list goes on, if it does.
std::string rest_text(std::size_t count, std::size_t shown);

}  // namespace hawk::cli
