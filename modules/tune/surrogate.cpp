#include "modules/tune/surrogate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace hawk::tuning {
namespace {

// How unlike two values of a tunable are: for being different at all, for lying at the two ends of
// its range, and for one being a power of two.
constexpr float for_difference = 0.15F, for_distance = 0.35F, for_power_of_two = 0.15F;
// The variance of a measurement, and how many deviations above its mean a candidate is ranked.
constexpr float noise = 0.01F, optimism = 1.5F;
constexpr float never = -std::numeric_limits<float>::infinity();

// This is exp(-x) for a small x. std::exp would make every start of the command load libm.
float decay(double x) {
  constexpr int squarings = 24;
  double power = 1 - (x / (1 << squarings));
  for (int i = 0; i < squarings; ++i) power *= power;
  return static_cast<float>(power);
}

std::vector<std::vector<float>> similarities_of(const Strings& values) {
  std::vector<std::int64_t> numbers;
  for (const auto& value : values) {
    if (const auto number = integer_in(value)) numbers.push_back(*number);
  }
  const auto count = values.size();
  const auto rank = [&](std::size_t i) {
    const auto below = std::ranges::count_if(numbers, [&](auto each) { return each < numbers[i]; });
    return static_cast<float>(below) / static_cast<float>(std::max<std::size_t>(count - 1, 1));
  };
  const auto is_power = [&](std::size_t i) {
    return std::popcount(static_cast<std::uint64_t>(numbers[i])) <= 1;
  };
  std::vector<float> ranks;
  for (std::size_t i = 0; numbers.size() == count && i < count; ++i) ranks.push_back(rank(i));

  std::vector table(count, std::vector<float>(count, 1));
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      float unlikeness =
          for_difference + for_distance * (ranks.empty() ? 1 : std::abs(ranks[i] - ranks[j]));
      if (!ranks.empty() && is_power(i) != is_power(j)) unlikeness += for_power_of_two;
      table[i][j] = table[j][i] = decay(unlikeness);
    }
  }
  return table;
}

// Returns speeds with a mean of 0 and a deviation of 1. How slow the slow configs are says little
// about where the fast ones lie, so they all count alike.
std::vector<double> scores_of(const std::vector<double>& seconds) {
  auto sorted = seconds;
  std::ranges::sort(sorted);
  const double fastest = sorted.front(), slow = sorted[(sorted.size() - 1) * 3 / 4];
  std::vector<double> scores;
  scores.reserve(seconds.size());
  for (const double each : seconds) {
    const double capped = std::min(each, slow);
    scores.push_back(capped > fastest ? fastest / capped : 1);
  }
  const auto count = static_cast<double>(scores.size());
  const double mean = std::reduce(scores.begin(), scores.end()) / count;
  for (double& score : scores) score -= mean;
  const double deviation =
      std::sqrt(std::inner_product(scores.begin(), scores.end(), scores.begin(), 0.0) / count);
  for (double& score : scores) score /= std::max(deviation, 1e-12);
  return scores;
}

void add_multiple(std::vector<float>& sums, const std::vector<float>& terms, float factor) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += factor * terms[i];
}

}  // namespace

Surrogate::Surrogate(const std::vector<Tunable>& tunables) {
  for (const Tunable& tunable : tunables) similarities_.push_back(similarities_of(tunable.values));
}

float Surrogate::similarity(const Point& a, const Point& b) const {
  float product = 1;
  for (std::size_t i = 0; i < a.size(); ++i) product *= similarities_[i][a[i]][b[i]];
  return product;
}

void Surrogate::add_candidate(const Point& point) {
  if (!places_.try_emplace(point, candidates_.size()).second) return;
  candidates_.push_back(point);
  float variance = 1;
  for (std::size_t i = 0; i < chosen_.size(); ++i) {
    float rest = similarity(chosen_[i], point);
    for (std::size_t j = 0; j < i; ++j) rest -= factor_[j][chosen_places_[i]] * factor_[j].back();
    const float entry = factor_[i].emplace_back(rest / diagonal_[i]);
    variance -= entry * entry;
  }
  means_.push_back(0);
  variances_.push_back(variance);
}

void Surrogate::choose(const Point& point) {
  add_candidate(point);
  const auto place = places_.at(point);
  std::vector<float> column;
  column.reserve(candidates_.size());
  for (const Point& candidate : candidates_) column.push_back(similarity(point, candidate));
  for (const auto& earlier : factor_) add_multiple(column, earlier, -earlier[place]);
  const float diagonal =
      diagonal_.emplace_back(std::sqrt(std::max(variances_[place], 0.0F) + noise));
  for (std::size_t i = 0; i < column.size(); ++i) {
    column[i] /= diagonal;
    variances_[i] -= column[i] * column[i];
  }
  factor_.push_back(std::move(column));
  chosen_.push_back(point);
  chosen_places_.push_back(place);
  means_[place] = never;
}

void Surrogate::fit(const std::vector<double>& seconds) {
  const auto scores = scores_of(seconds);
  std::ranges::fill(means_, 0);
  // Each point adds what the points before it did not predict.
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const float surprise = static_cast<float>(scores[i]) - means_[chosen_places_[i]];
    add_multiple(means_, factor_[i], surprise / diagonal_[i]);
  }
  for (const auto place : chosen_places_) means_[place] = never;
}

std::optional<Point> Surrogate::most_promising() const {
  const Point* best = nullptr;
  float highest = never;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    const float bound = means_[i] + (optimism * std::sqrt(std::max(variances_[i], 0.0F)));
    if (bound <= highest) continue;
    highest = bound;
    best = &candidates_[i];
  }
  return best ? std::optional(*best) : std::nullopt;
}

}  // namespace hawk::tuning
