#include "modules/tune/space.hpp"

#include <algorithm>

#include "hawk/ext.hpp"
#include "util/random.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t most_tunables = 64, most_values = 1000;
constexpr const char* warp_specialize = "warp_specialize";

bool is_off(const std::string& value) {
  return contains({"0", "false"}, lower(value));
}

// Splits only at commas outside brackets, so that a value can be Pair<int, float>.
Strings split_values(std::string_view text) {
  Strings pieces(1), values;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool is_shift = text.substr(i).starts_with("<<") || (i > 0 && text[i - 1] == '<');
    depth += c == '(' || c == '[' || c == '{' || (c == '<' && !is_shift);
    depth -= depth > 0 && (c == ')' || c == ']' || c == '}' || c == '>');
    c == ',' && depth == 0 ? pieces.emplace_back() : pieces.back() += c;
  }
  for (const auto& piece : pieces) {
    if (!trim(piece).empty()) add_unique(values, std::string(trim(piece)));
  }
  return values;
}

std::vector<Tunable> read_tunables(const ResolvedSettings& settings) {
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::setting, settings.describe("tunables") + ": " + why);
  };
  std::vector<Tunable> tunables;
  for (const auto& item : settings.at("tunables").items) {
    const std::string name(define_name(item));
    auto values = split_values(item.substr(std::min(name.size() + 1, item.size())));
    if (values.empty() || item[name.size()] != '=')
      refuse(quote(name) + " has no values; write " + name + "=1,2,4");
    if (values.size() > most_values) refuse(quote(name) + " has more than 1000 values");
    if (name == warp_specialize && settings.text("allow_warp_specialize") == "false") {
      std::erase_if(values, std::not_fn(is_off));
      if (values.empty()) refuse("every config sets warp_specialize, which is not allowed here");
    }
    tunables.push_back({name, std::move(values)});
  }
  if (tunables.size() > most_tunables) refuse("there are more than 64");
  return tunables;
}

}  // namespace

Space::Space(const ResolvedSettings& settings, bool is_portable, Predicate predicate)
    : tunables_(read_tunables(settings)),
      given_(config_of(settings.at("config").items)),
      predicate_(std::move(predicate)) {
  Strings names;
  for (const auto& tunable : tunables_) names.push_back(tunable.name);
  for (const auto& text : settings.at("constraints").items) constraints_.emplace_back(text, names);
  for (auto& [name, value] : given_) {
    if (name == warp_specialize && settings.text("allow_warp_specialize") == "false") value = "0";
    // A portable kernel may have values that are set and not searched, such as its block size.
    if (names.empty() || is_portable || contains(names, name)) continue;
    throw Error(ErrorKind::setting, settings.describe("config") + ": " + quote(name) +
                                        " is no tunable; did you mean " +
                                        quote(nearest(name, names)) + "?");
  }
}

std::size_t Space::size_up_to(std::size_t most) const {
  std::size_t size = 1;
  for (const auto& tunable : tunables_) size = std::min(size * tunable.values.size(), most + 1);
  return size;
}

Point Space::point_at(std::size_t number) const {
  Point point;
  for (const auto& tunable : tunables_) {
    point.push_back(number % tunable.values.size());
    number /= tunable.values.size();
  }
  return point;
}

Point Space::random_point(std::uint64_t& random_state) const {
  Point point;
  for (const auto& tunable : tunables_)
    point.push_back(split_mix(random_state) % tunable.values.size());
  return point;
}

Config Space::config_at(const Point& point) const {
  Config config = given_;  // The given config may set values that are not searched.
  for (std::size_t i = 0; i < point.size(); ++i)
    config[tunables_[i].name] = tunables_[i].values[point[i]];
  return config;
}

std::optional<Point> Space::point_of(const Config& config) const {
  Point point;
  for (const auto& [name, values] : tunables_) {
    const auto value = config.find(name);
    if (value == config.end() || !contains(values, value->second)) return std::nullopt;
    point.push_back(std::ranges::find(values, value->second) - values.begin());
  }
  return point;
}

bool Space::allows(const Point& point) const {
  return (constraints_.empty() && !predicate_) || allows(config_at(point));
}

bool Space::allows(const Config& config) const {
  const auto is_met = [&](const Constraint& each) { return each.holds_for(config); };
  return std::ranges::all_of(constraints_, is_met) && (!predicate_ || predicate_(config));
}

bool Space::is_given() const {
  const auto is_set = [&](const Tunable& each) { return given_.contains(each.name); };
  return tunables_.empty() ? !given_.empty() : std::ranges::any_of(tunables_, is_set);
}

Config Space::chosen() const {
  Config config = given_;
  config.merge(config_at(Point(tunables_.size())));
  return checked(std::move(config), given_.empty() ? "default" : "given");
}

Config Space::checked(Config config, const char* which) const {
  if (allows(config)) return config;
  const auto broken =
      std::ranges::find_if(constraints_, [&](const auto& each) { return !each.holds_for(config); });
  throw Error(ErrorKind::setting,
              std::string("the ") + which + " config, " + join(to_items(config), " ") +
                  ", breaks the constraint " +
                  (broken == constraints_.end() ? "function" : quote(broken->text())) +
                  "; a tunable's first value is its default");
}

// A function has no text, so its answers stand for it. In a large space, a fixed sample of them
// does.
std::string Space::answers_of_predicate() const {
  constexpr std::size_t most_asked = 4096;
  const auto size = size_up_to(most_asked);
  std::string answers;
  std::uint64_t random_state = 0;
  for (std::size_t number = 0; number < size; ++number) {
    const Point point = size > most_asked ? random_point(random_state) : point_at(number);
    answers += allows(point) ? '1' : '0';
  }
  return answers;
}

std::string Space::identity() const {
  Strings lines;
  for (const auto& [name, values] : tunables_) lines.push_back(name + "=" + join(values, ","));
  for (const auto& constraint : constraints_) lines.push_back(constraint.text());
  if (predicate_) lines.push_back(answers_of_predicate());
  return join(lines, "\n");
}

Config config_of(const Strings& items) {
  Config config;
  for (const auto& item : items) {
    const auto name = define_name(item);
    config[std::string(name)] = name.size() < item.size() ? item.substr(name.size() + 1) : "1";
  }
  return config;
}

}  // namespace hawk::tuning
