// Every model and recipe is tried on a small window of the result, and only the best on all of it.
#include "modules/tensorcore/recipe_search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "modules/tensorcore/distance.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t window_side = 16, most_parts = 64, least_checked = 8;
// Beyond the first few, whole results are computed only up to this many multiplications.
constexpr double most_checking_work = 1e10;

// Adds a copy of each recipe to which `change` applies, which says so by returning true.
void vary(std::vector<Recipe>& recipes, const auto& change) {
  for (std::size_t i = 0, count = recipes.size(); i < count; ++i) {
    if (Recipe changed = recipes[i]; change(changed)) recipes.push_back(changed);
  }
}

// Of the ways to ask for the same parts, the one with the usual tile and the least count stays.
std::vector<Recipe> splits_of(std::size_t depth, std::size_t block) {
  std::vector<Recipe> recipes(1);
  std::set<std::size_t> lengths;
  for (const std::size_t tile : {64, 128, 32, 16}) {
    for (std::size_t count = 2; count <= most_parts; ++count) {
      const std::size_t length = Recipe{count, tile}.part_length(depth);
      if (length >= depth || length % block != 0 || !lengths.insert(length).second) continue;
      for (const auto reduce :
           {Recipe::Reduce::compute_type, Recipe::Reduce::in_place, Recipe::Reduce::output_type}) {
        recipes.push_back({count, tile, reduce});
      }
    }
  }
  return recipes;
}

std::vector<Recipe> recipes_for(const Problem& problem, Format input) {
  if (is_integer(input)) return {Recipe()};
  const bool has_block_scales = problem.has_block_scales(), is_narrow = size_of(input) == 1;
  auto recipes = splits_of(problem.depth(), has_block_scales   ? library_scale_block
                                            : problem.a.scales ? problem.a.block
                                                               : 1);
  const auto turn_on = [&](bool applies, bool Recipe::* member) {
    if (applies) vary(recipes, [&](Recipe& each) { return each.*member = true; });
  };
  vary(recipes,
       [&](Recipe& each) { return each.adds_c_last = problem.c && !problem.has_epilogue(each); });
  vary(recipes, [&](Recipe& each) {
    const bool is_known = each.split_k == 1 || (each.reduce == Recipe::Reduce::in_place &&
                                                each.part_length(problem.depth()) % 64 == 0);
    return each.is_sliced = is_known && !is_narrow && !each.adds_c_last && problem.depth() > 32;
  });
  vary(recipes, [&](Recipe& each) {
    each.promote = library_scale_block;
    return is_narrow && !has_block_scales && !each.adds_c_last && problem.depth() > each.promote;
  });
  turn_on(problem.scale_a || problem.scale_b, &Recipe::scales_in_turn);
  turn_on(problem.bias.has_value(), &Recipe::rounds_before_bias);
  for (const auto how : {Recipe::Tf32::rna, Recipe::Tf32::rne}) {
    vary(recipes, [&](Recipe& each) {
      return input == Format::tf32 && std::exchange(each.tf32, how) == Recipe::Tf32::cut;
    });
  }
  return recipes;
}

}  // namespace

Findings search_recipes(const Problem& problem, std::span<const Model> models, const Tensor& result,
                        const Execution& execution) {
  const auto differences = [&](const Problem& part, const Tensor& baseline, const Trial& trial) {
    return measure(run_recipe(part, models[trial.model], trial.recipe, result.format, execution),
                   baseline)
        .different;
  };
  const Problem window = problem.window(window_side);
  const Tensor seen = contiguous(window_of(result, window_side, window_side));
  std::vector<Trial> trials;
  for (const Recipe& recipe : recipes_for(problem, models.front().input)) {
    for (std::size_t model = 0; model < models.size(); ++model) {
      Trial& trial = trials.emplace_back(Trial{model, recipe, 0});
      trial.different = differences(window, seen, trial);
    }
  }
  std::ranges::stable_sort(trials, {}, &Trial::different);

  const std::size_t passed = std::ranges::count(trials, 0U, &Trial::different);
  const double work = static_cast<double>(result.size()) * static_cast<double>(problem.depth() + 1);
  const auto affordable = std::min(passed, static_cast<std::size_t>(most_checking_work / work));
  trials.resize(std::min(trials.size(), std::max(affordable, least_checked)));
  const std::size_t unchecked = passed - std::min(passed, trials.size());
  for (Trial& trial : trials) trial.different = differences(problem, result, trial);
  std::ranges::stable_sort(trials, {}, &Trial::different);
  const std::size_t least = trials.front().different;
  std::erase_if(trials, [&](const Trial& trial) { return trial.different != least; });
  return {std::move(trials), unchecked};
}

}  // namespace hawk::tensorcore
