// Finds the recipes with which models give a result.
#pragma once

#include "modules/tensorcore/problem.hpp"

namespace hawk::tensorcore {

struct Trial {
  std::size_t model;  ///< Its index among those that were searched.
  Recipe recipe;
  std::size_t different;
};

struct Findings {
  /// Those that give the result, the simplest first, or else the nearest.
  std::vector<Trial> trials;
  std::size_t unchecked = 0;  ///< How many more give the part of it that they were tried on.
};

/// `result` has the shape `problem.shape`, and is not empty.
Findings search_recipes(const Problem& problem, std::span<const Model> models, const Tensor& result,
                        const Execution& execution);

}  // namespace hawk::tensorcore
