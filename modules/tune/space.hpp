#pragma once

#include "hawk/ext.hpp"
#include "modules/tune/constraint.hpp"

namespace hawk::tuning {

/// A name and the values to try. The first is the default.
struct Tunable {
  std::string name;
  Strings values;
};

/// For each tunable, the index of one of its values.
using Point = std::vector<std::size_t>;

/// The configs that a request's settings allow. Bad settings throw a setting error.
class Space {
 public:
  using Predicate = std::function<bool(const Config&)>;

  /// `predicate` is one more constraint, if it is set.
  Space(const ResolvedSettings& settings, bool is_portable, Predicate predicate = {});

  const std::vector<Tunable>& tunables() const { return tunables_; }
  /// The number of points, allowed or not, or `most` + 1 if there are more than `most`.
  std::size_t size_up_to(std::size_t most) const;
  /// Counts through the points, with the first tunable changing fastest.
  Point point_at(std::size_t number) const;
  Point random_point(std::uint64_t& random_state) const;
  Config config_at(const Point& point) const;
  /// Returns nullopt if the config has a value that its tunable lacks.
  std::optional<Point> point_of(const Config& config) const;
  bool allows(const Point& point) const;
  bool allows(const Config& config) const;
  /// The setting `config`, and the defaults for the tunables that it leaves out.
  Config chosen() const;
  /// Whether the user gave a `config`. One that sets only values outside the search does not count.
  bool is_given() const;
  /// Returns the config in which every tunable has its default value.
  Config default_config() const { return checked(config_at(Point(tunables_.size())), "default"); }
  /// Returns a string that distinguishes this space from any other.
  std::string identity() const;

 private:
  Config checked(Config config, const char* which) const;
  std::string answers_of_predicate() const;

  std::vector<Tunable> tunables_;
  std::vector<Constraint> constraints_;
  Config given_;
  Predicate predicate_;
};

/// Reads the items of the setting `config`.
Config config_of(const Strings& items);

}  // namespace hawk::tuning
