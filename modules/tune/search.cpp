// A large space is first sampled at random. A best-first pattern search then tries the neighbours
// of the fastest config that still has untried ones. It escapes a local optimum by continuing from
// the next fastest configs.
#include "modules/tune/search.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "util/random.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t most_listed = 200'000, batch_size = 8;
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
    : space_(space), budget_(std::max<std::size_t>(budget, 1)), random_state_(seed) {
  fill_pool();
}

// The standard library's distributions differ between its versions.
std::size_t Search::random_below(std::size_t limit) {
  return split_mix(random_state_) % limit;
}

void Search::fill_pool() {
  const auto& tunables = space_.tunables();
  std::size_t size = 1;
  for (const auto& tunable : tunables)
    size = std::min(size * tunable.values.size(), most_listed + 1);
  is_pool_whole_ = size <= most_listed;
  std::set<Point> allowed;
  for (std::size_t number = 0; number < size && (is_pool_whole_ || allowed.size() < budget_);
       ++number) {
    Point point;
    for (auto digits = number; const auto& tunable : tunables) {
      const auto count = tunable.values.size();
      point.push_back(is_pool_whole_ ? digits % count : random_below(count));
      digits /= count;
    }
    if (space_.allows(point)) allowed.insert(std::move(point));
  }
  allowed.erase(Point(tunables.size()));
  pool_.assign(allowed.begin(), allowed.end());
  if (is_exhaustive()) return;
  for (auto i = pool_.size(); i > 1; --i) std::swap(pool_[i - 1], pool_[random_below(i)]);
}

void Search::add_neighbours(const Point& centre, std::vector<Point>& batch) const {
  for (std::size_t i = 0; i < centre.size(); ++i) {
    for (const auto place : steps_from(space_.tunables()[i], centre[i])) {
      Point point = centre;
      point[i] = place;
      const bool is_new = !seconds_.contains(point) && std::ranges::count(batch, point) == 0;
      if (is_new && space_.allows(point)) batch.push_back(std::move(point));
    }
  }
}

std::vector<Point> Search::next_batch() {
  const bool is_start = seconds_.size() == 1;
  std::vector<Point> batch;
  std::multimap<double, const Point*> fastest;
  for (const auto& [point, seconds] : seconds_) {
    if (!is_start && seconds != dropped) fastest.emplace(seconds, &point);
  }
  for (auto centre = fastest.begin(); centre != fastest.end() && batch.size() < batch_size / 2;
       ++centre) {
    add_neighbours(*centre->second, batch);
  }
  const auto wanted = is_start        ? std::max<std::size_t>(budget_ * 2 / 5, 1)
                      : batch.empty() ? batch_size
                                      : 0;
  for (; batch.size() < wanted && !pool_.empty(); pool_.pop_back()) {
    if (!seconds_.contains(pool_.back())) batch.push_back(pool_.back());
  }
  batch.resize(std::min(batch.size(), budget_ - seconds_.size()));
  return batch;
}

void Search::run(double default_seconds, const Measure& measure) {
  if (is_exhaustive()) {
    measure(pool_);
    return;
  }
  seconds_[Point(space_.tunables().size())] = default_seconds;
  for (std::vector<Point> batch; !(batch = next_batch()).empty();) {
    const auto times = measure(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) seconds_[batch[i]] = times[i];
  }
}

}  // namespace hawk::tuning
