#pragma once

#include "modules/tune/space.hpp"

namespace hawk::tuning {

/// A Gaussian process that predicts the speed of configs from those that were measured.
///
/// It keeps each candidate's row of the Cholesky factor. So choosing one more config costs time in
/// proportion to the number of candidates times the number chosen so far.
class Surrogate {
 public:
  explicit Surrogate(const std::vector<Tunable>& tunables);

  /// Offers a point for `most_promising`, unless it is known already.
  void add_candidate(const Point& point);
  /// Notes that a point will be measured. That lowers the uncertainty around it at once, so that
  /// the points of one batch spread out.
  void choose(const Point& point);
  const std::vector<Point>& chosen() const { return chosen_; }
  /// Takes the seconds of each chosen point, in their order. Infinity stands for a dropped one.
  void fit(const std::vector<double>& seconds);
  /// The candidate with the highest optimistic estimate, or nullopt if all are chosen.
  std::optional<Point> most_promising() const;

 private:
  float similarity(const Point& a, const Point& b) const;

  // For each tunable, the similarity of each pair of its values.
  std::vector<std::vector<std::vector<float>>> similarities_;
  std::map<Point, std::size_t> places_;
  std::vector<Point> candidates_, chosen_;
  std::vector<float> means_, variances_;    // By candidate. A chosen one's mean is minus infinity.
  std::vector<std::vector<float>> factor_;  // By chosen point, and then by candidate.
  std::vector<float> diagonal_;             // By chosen point.
  std::vector<std::size_t> chosen_places_;
};

}  // namespace hawk::tuning
