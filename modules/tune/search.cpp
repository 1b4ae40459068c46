// A search of a large space starts with a few random configs. A surrogate model then chooses each
// batch. The model's memory grows with each config, so a very long search ends as a pattern search,
// which tries the neighbours of the fastest configs.
#include "modules/tune/search.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "util/random.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t most_listed = 200'000, most_candidates = 20'000, most_modelled = 500;
constexpr std::size_t random_starts = 10, least_batch = 4, measured_per_batched = 12;
constexpr double dropped = std::numeric_limits<double>::infinity();

// Returns the indexes of the values to try next: the numeric neighbours if all of the tunable's
// values are integers, and otherwise every other value.
std::vector<std::size_t> steps_from(const Tunable& tunable, std::size_t place) {
  std::vector<std::size_t> others;
  std::map<std::int64_t, std::size_t> in_order;
  for (std::size_t i = 0; i < tunable.values.size(); ++i) {
    if (i != place) others.push_back(i);
    if (const auto value = integer_in(tunable.values[i])) in_order[*value] = i;
  }
  if (in_order.size() < tunable.values.size()) return others;
  others.clear();
  const auto here =
      std::ranges::find(in_order, place, [](const auto& each) { return each.second; });
  if (here != in_order.begin()) others.push_back(std::prev(here)->second);
  if (std::next(here) != in_order.end()) others.push_back(std::next(here)->second);
  return others;
}

}  // namespace

Search::Search(const Space& space, std::size_t budget, std::uint64_t seed)
    : space_(space),
      budget_(std::max<std::size_t>(budget, 1)),
      random_state_(seed),
      model_(space.tunables()) {
  fill_pool();
}

// The standard library's distributions differ between its versions.
std::size_t Search::random_below(std::size_t limit) {
  return split_mix(random_state_) % limit;
}

void Search::fill_pool() {
  const auto size = space_.size_up_to(most_listed);
  is_pool_whole_ = size <= most_listed;
  std::set<Point> allowed;
  for (std::size_t number = 0;
       number < size && (is_pool_whole_ || allowed.size() < std::max(budget_, most_candidates));
       ++number) {
    Point point = is_pool_whole_ ? space_.point_at(number) : space_.random_point(random_state_);
    if (space_.allows(point)) allowed.insert(std::move(point));
  }
  allowed.erase(Point(space_.tunables().size()));
  pool_.assign(allowed.begin(), allowed.end());
  if (is_exhaustive()) return;
  for (auto i = pool_.size(); i > 1; --i) std::swap(pool_[i - 1], pool_[random_below(i)]);
}

bool Search::is_new(const Point& point, const std::vector<Point>& batch) const {
  return !seconds_.contains(point) && std::ranges::count(batch, point) == 0;
}

void Search::add_neighbours(const Point& centre, std::vector<Point>& batch) const {
  for (std::size_t i = 0; i < centre.size(); ++i) {
    for (const auto place : steps_from(space_.tunables()[i], centre[i])) {
      Point point = centre;
      point[i] = place;
      if (is_new(point, batch) && space_.allows(point)) batch.push_back(std::move(point));
    }
  }
}

void Search::add_random(std::size_t wanted, std::vector<Point>& batch) {
  for (; batch.size() < wanted && !pool_.empty(); pool_.pop_back()) {
    if (is_new(pool_.back(), batch)) batch.push_back(pool_.back());
  }
}

std::vector<const Point*> Search::fastest_first() const {
  std::vector<const Point*> points;
  for (const auto& [point, seconds] : seconds_) {
    if (seconds != dropped) points.push_back(&point);
  }
  std::ranges::stable_sort(points, {}, [&](const Point* each) { return seconds_.at(*each); });
  return points;
}

std::vector<Point> Search::first_batch(const std::vector<Point>& hints) {
  for (std::size_t i = 0; i < std::min(pool_.size(), most_candidates); ++i) {
    model_.add_candidate(pool_[i]);
  }
  model_.choose(seconds_.begin()->first);
  std::vector<Point> batch;
  for (const Point& hint : hints) {
    if (is_new(hint, batch) && space_.allows(hint)) batch.push_back(hint);
  }
  add_random(std::min(random_starts, budget_ / 2), batch);
  for (const Point& point : batch) model_.choose(point);
  return batch;
}

std::vector<Point> Search::batch_from_model(std::size_t wanted) {
  // The model knows only a sample of a very large space, which seldom holds the best config.
  std::vector<Point> neighbours, batch;
  add_neighbours(*fastest_first().front(), neighbours);
  for (const Point& point : neighbours) model_.add_candidate(point);
  std::vector<double> seconds;
  for (const Point& point : model_.chosen()) seconds.push_back(seconds_.at(point));
  model_.fit(seconds);
  while (batch.size() < wanted) {
    auto point = model_.most_promising();
    if (!point) break;
    model_.choose(batch.emplace_back(std::move(*point)));
  }
  return batch;
}

std::vector<Point> Search::batch_of_neighbours(std::size_t wanted) {
  std::vector<Point> batch;
  for (const Point* centre : fastest_first()) {
    if (batch.size() < wanted) add_neighbours(*centre, batch);
  }
  add_random(wanted, batch);
  return batch;
}

void Search::run(double default_seconds, const Measure& measure, const std::vector<Point>& hints) {
  if (is_exhaustive()) {
    measure(pool_);
    return;
  }
  seconds_[Point(space_.tunables().size())] = default_seconds;
  for (auto batch = first_batch(hints); !batch.empty();) {
    batch.resize(std::min(batch.size(), budget_ - seconds_.size()));
    const auto times = measure(batch);
    if (times.size() < batch.size()) return;
    for (std::size_t i = 0; i < batch.size(); ++i) seconds_[batch[i]] = times[i];
    if (seconds_.size() == budget_) return;
    // Larger batches compile on more cores, and cost little once the model knows the space.
    const auto wanted =
        std::max(least_batch, std::min(seconds_.size(), most_modelled) / measured_per_batched);
    batch =
        seconds_.size() < most_modelled ? batch_from_model(wanted) : batch_of_neighbours(wanted);
  }
}

}  // namespace hawk::tuning
