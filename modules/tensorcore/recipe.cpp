#include "modules/tensorcore/recipe.hpp"

#include <algorithm>
#include <charconv>

#include "modules/tensorcore/tensors.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::array<std::string_view, 3> reduce_names = {"compute-type", "output-type",
                                                          "in-place"},
                                          tf32_names = {"cut", "rna", "rne"};
constexpr std::size_t most_count = 1 << 16;

constexpr std::pair<std::string_view, std::size_t Recipe::*> counts[] = {
    {"split-k", &Recipe::split_k}, {"tile-k", &Recipe::tile_k}, {"promote", &Recipe::promote}};
constexpr std::pair<std::string_view, bool Recipe::*> switches[] = {
    {"sliced", &Recipe::is_sliced},
    {"scales-in-turn", &Recipe::scales_in_turn},
    {"c-last", &Recipe::adds_c_last},
    {"unfused-bias", &Recipe::rounds_before_bias}};

[[noreturn]] void refuse_word(const std::string& word, const std::string& why) {
  throw Error(ErrorKind::usage, "in the recipe, " + quote(word) + " " + why);
}

std::size_t count_in(const std::string& word, std::string_view value) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), count);
  if (error == std::errc() && end == value.end() && count >= 1 && count <= most_count) return count;
  refuse_word(word, "needs a whole number from 1 to " + std::to_string(most_count));
}

template <class Choice>
Choice choice_in(const std::string& word, std::string_view value,
                 std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, value);
  if (found == names.end())
    refuse_word(word, "needs one of " + join(Strings(names.begin(), names.end()), ", "));
  return static_cast<Choice>(found - names.begin());
}

void apply(const std::string& word, Recipe& recipe) {
  const auto equals = word.find('=');
  const auto name = word.substr(0, equals),
             value = equals == word.npos ? "" : word.substr(equals + 1);
  if (const auto* count =
          std::ranges::find_if(counts, [&](auto each) { return each.first == name; });
      count != std::end(counts)) {
    recipe.*count->second = count_in(word, value);
  } else if (const auto* flag =
                 std::ranges::find_if(switches, [&](auto each) { return each.first == word; });
             flag != std::end(switches)) {
    recipe.*flag->second = true;
  } else if (name == "reduce") {
    recipe.reduce = choice_in<Recipe::Reduce>(word, value, reduce_names);
  } else if (name == "tf32") {
    recipe.tf32 = choice_in<Recipe::Tf32>(word, value, tf32_names);
  } else {
    refuse_word(word,
                "is not one of split-k=N, tile-k=N, reduce=HOW, sliced, promote=N, tf32=HOW, "
                "scales-in-turn, c-last, unfused-bias");
  }
}

}  // namespace

std::size_t Recipe::part_length(std::size_t depth) const {
  return tile_k * std::max<std::size_t>(pieces(depth, split_k * tile_k), 1);
}

Recipe parse_recipe(std::string_view text) {
  Recipe recipe;
  const Strings words = split(replace_all(lower(text), "_", "-"), " ,\t");
  for (const auto& word : words) apply(word, recipe);
  for (const auto& word : words) {
    if (recipe.split_k == 1 && (word.starts_with("reduce=") || word.starts_with("tile-k=")))
      refuse_word(word, "needs a split-k above 1");
  }
  return recipe;
}

std::string recipe_text(const Recipe& recipe) {
  Strings words;
  for (const auto& [name, member] : counts) {
    if (recipe.*member != Recipe().*member)
      words.push_back(std::string(name) + "=" + std::to_string(recipe.*member));
  }
  if (recipe.split_k > 1)
    words.push_back("reduce=" +
                    std::string(reduce_names.at(static_cast<std::size_t>(recipe.reduce))));
  if (recipe.tf32 != Recipe::Tf32::cut)
    words.push_back("tf32=" + std::string(tf32_names.at(static_cast<std::size_t>(recipe.tf32))));
  for (const auto& [name, member] : switches) {
    if (recipe.*member) words.emplace_back(name);
  }
  return join(words, " ");
}

}  // namespace hawk::tensorcore
