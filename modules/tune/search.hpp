#pragma once

#include "modules/tune/surrogate.hpp"

namespace hawk::tuning {

/// Gives each point's seconds, or infinity if it was dropped. Giving fewer ends the search.
using Measure = std::function<std::vector<double>(const std::vector<Point>&)>;

/// Chooses which configs to measure. The same seed and timings always give the same choices.
class Search {
 public:
  /// The budget of a search that the clock ends.
  static constexpr std::size_t open_ended = SIZE_MAX;

  Search(const Space& space, std::size_t budget, std::uint64_t seed);

  /// The most configs that the search will try, including the default.
  std::size_t length() const { return std::min(budget_, pool_.size() + 1); }
  bool is_exhaustive() const {
    return is_pool_whole_ && pool_.size() < budget_ && budget_ != open_ended;
  }
  /// Measures all but the default, which took `default_seconds`. It starts with `hints`.
  void run(double default_seconds, const Measure& measure, const std::vector<Point>& hints = {});

 private:
  void fill_pool();
  bool is_new(const Point& point, const std::vector<Point>& batch) const;
  void add_neighbours(const Point& centre, std::vector<Point>& batch) const;
  void add_random(std::size_t wanted, std::vector<Point>& batch);
  std::vector<const Point*> fastest_first() const;
  std::vector<Point> first_batch(const std::vector<Point>& hints);
  std::vector<Point> batch_from_model(std::size_t wanted);
  std::vector<Point> batch_of_neighbours(std::size_t wanted);
  std::size_t random_below(std::size_t limit);

  const Space& space_;
  const std::size_t budget_;
  std::uint64_t random_state_;
  std::vector<Point> pool_;  // Allowed points in random order, without the default.
  bool is_pool_whole_ = false;
  std::map<Point, double> seconds_;
  Surrogate model_;
};

}  // namespace hawk::tuning
