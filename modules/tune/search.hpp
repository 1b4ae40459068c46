#pragma once

#include "modules/tune/space.hpp"

namespace hawk::tuning {

/// Gives each point's seconds, or infinity if it was dropped.
using Measure = std::function<std::vector<double>(const std::vector<Point>&)>;

/// Chooses which configs to measure. The same seed and timings always give the same choices.
class Search {
 public:
  Search(const Space& space, std::size_t budget, std::uint64_t seed);

  /// The number of configs that the search will try, including the default.
  std::size_t length() const { return std::min(budget_, pool_.size() + 1); }
  bool is_exhaustive() const { return is_pool_whole_ && pool_.size() < budget_; }
  /// Measures all but the default, which took `default_seconds`.
  void run(double default_seconds, const Measure& measure);

 private:
  void fill_pool();
  void add_neighbours(const Point& centre, std::vector<Point>& batch) const;
  std::vector<Point> next_batch();
  std::size_t random_below(std::size_t limit);

  const Space& space_;
  const std::size_t budget_;
  std::uint64_t random_state_;
  std::vector<Point> pool_;  // Allowed points in random order, without the default.
  bool is_pool_whole_ = false;
  std::map<Point, double> seconds_;
};

}  // namespace hawk::tuning
