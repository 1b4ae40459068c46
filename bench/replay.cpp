// Replays the tuner's search on a measured space: replay SEEDS BUDGET... < SPACE.csv
//
// The file has a header, a column for each tunable, and the time, which is empty for a config that
// failed. For each budget, this prints the mean of the best time over the best time found.
#include <iostream>
#include <limits>

#include "modules/tune/search.hpp"
#include "util/random.hpp"

namespace {

using namespace hawk;
using namespace hawk::tuning;

constexpr double failed = std::numeric_limits<double>::infinity();

struct Measured {
  explicit Measured(std::istream& csv) {
    std::string line;
    std::getline(csv, line);
    auto names = split(line, ",");
    names.pop_back();
    while (std::getline(csv, line)) {
      const auto cells = split(line, ",\r");
      Config config;
      for (std::size_t i = 0; i < names.size(); ++i) {
        add_unique(values[names[i]], config[names[i]] = cells.at(i));
      }
      const double time = times[config] =
          cells.size() > names.size() ? std::stod(cells.back()) : failed;
      if (time != failed) working.push_back(config);
      best = std::min(best, time);
    }
  }

  Space with_default(const Config& first) const {
    Strings tunables;
    for (const auto& [name, all] : values) {
      tunables.push_back(name + "=" + first.at(name) + "," + join(all, ","));
    }
    const Context context;
    return {Session(context).resolve({.settings = {{"tunables", tunables}}}).settings, false,
            [this](const Config& config) { return times.contains(config); }};
  }

  std::map<std::string, Strings> values;
  std::map<Config, double> times;
  std::vector<Config> working;
  double best = failed;
};

// The times in the order in which they were asked for, from a default that the seed draws.
std::vector<double> replay(const Measured& measured, std::size_t budget, std::uint64_t seed) {
  const Config& first = measured.working[split_mix(seed) % measured.working.size()];
  const Space space = measured.with_default(first);
  std::vector<double> all = {measured.times.at(first)};
  Search(space, budget, seed).run(all.front(), [&](const std::vector<Point>& points) {
    for (const Point& point : points) all.push_back(measured.times.at(space.config_at(point)));
    return std::vector(all.end() - std::ssize(points), all.end());
  });
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  const Strings words(argv + 1, argv + argc);
  const Measured measured(std::cin);
  const auto seeds = std::stoul(words.at(0));
  // The budget only ends a search, so a shorter one is the start of the longest.
  std::vector<double> sums(words.size());
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const auto times = replay(measured, std::stoul(words.back()), seed);
    for (std::size_t i = 1; i < words.size(); ++i) {
      sums[i] += measured.best / std::ranges::min(std::span(times).first(std::stoul(words[i])));
    }
  }
  for (std::size_t i = 1; i < words.size(); ++i)
    std::cout << sums[i] / static_cast<double>(seeds) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
