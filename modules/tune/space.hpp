#pragma once

#include "modules/tune/constraint.hpp"
#include "settings/resolve.hpp"

namespace hawk::tuning {

/// A name and the values to try. The first is the default.
struct Tunable {
  std::string name;
  Strings values;
};

/// For each tunable, which of its values.
using Point = std::vector<std::size_t>;

/// The configs that a request's settings allow. Bad settings throw a setting error.
class Space {
 public:
  Space(const ResolvedSettings& settings, bool is_portable);

  const std::vector<Tunable>& tunables() const { return tunables_; }
  Config config_at(const Point& point) const;
  bool allows(const Point& point) const;
  /// The setting `config`, and the defaults for the tunables that it leaves out.
  Config chosen() const;
  /// Whether there is a `config`, other than one that only fixes what is not searched.
  bool is_given() const;
  /// The defaults alone.
  Config default_config() const { return checked(config_at(Point(tunables_.size())), "default"); }
  /// Tells it from any other space.
  std::string identity() const;

 private:
  Config checked(Config config, const char* which) const;

  std::vector<Tunable> tunables_;
  std::vector<Constraint> constraints_;
  Config given_;
};

/// As the items of the setting `config`.
Strings items_of(const Config& config);
Config config_of(const Strings& items);

}  // namespace hawk::tuning
