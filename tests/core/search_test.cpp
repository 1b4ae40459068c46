// Constraints, the choice of candidates, and what the tuner stores.
#include "modules/tune/search.hpp"

#include <set>

#include "core/action/record.hpp"
#include "core/pipeline/session.hpp"
#include "modules/tune/tuning_store.hpp"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

using namespace tuning;

bool is_met(const std::string& text) {
  return Constraint(text, {"A", "B", "KIND"})
      .holds_for({{"A", "6"}, {"B", "0x10"}, {"KIND", "float"}});
}

TEST_CASE("constraints read as C and as Python") {
  for (const auto* text :
       {"A", "A + B * 2 == 38", "(A + B) * 2 == 44", "B - A - 1 == 9", "B / A == 2 && B // A == 2",
        "B % A == 4", "1 < A <= 6 < B", "-A < 0", "not A == 5", "!0",
        "A == 1 or A == 6 and B >= 16", "A || 1 / 0", "KIND == 'float'", "KIND != \"int\"",
        "KIND != A", "min(A, B) == 6", "max(1, B, A + 1) * 2 == 32"}) {
    CHECK_MESSAGE(is_met(text), std::string(text));
  }
  for (const auto* text : {"A - 6", "A > 6", "9 > A > 7", "!A == 1", "A / 0 == 0",
                           "A * 0x7FFFFFFFFFFFFFFF", "0 and 1"}) {
    CHECK_MESSAGE(!is_met(text), std::string(text));
  }
  for (const auto& text : Strings{"", "A +", "(A", "A B", "A = 6", "C", "1.5", "'open", "KIND < 2",
                                  "min()", "max(A", "min", "é", std::string(1001, '(')}) {
    CHECK(error_of([&] { is_met(text); }).kind() == ErrorKind::setting);
  }
}

struct Searching : Sandbox {
  Space space(const Strings& tunables, const Strings& constraints = {}) const {
    const Context hawk = context();
    Session session(hawk);
    return {session.resolve({.settings = {{"tunables", tunables}, {"constraints", constraints}}})
                .settings,
            false};
  }

  // The configs that a search asks for, where each tunable is best at 7.
  static std::vector<Config> tried(const Space& space, std::size_t budget, std::uint64_t seed) {
    std::vector<Config> all;
    Search(space, budget, seed).run(1e9, [&](const std::vector<Point>& points) {
      std::vector<double> seconds;
      seconds.reserve(points.size());
      for (const auto& point : points)
        seconds.push_back(cost(all.emplace_back(space.config_at(point))));
      return seconds;
    });
    return all;
  }

  static double cost(const Config& config) {
    double sum = 0;
    for (const auto& [name, value] : config) sum += std::abs(std::stoi(value) - 7);
    return sum;
  }
};

TEST_CASE_FIXTURE(Searching, "a small space is searched whole") {
  const auto small = space({"A=1,2,3,2", "B=1, 2 ,3"}, {"A != B || A == 1"});
  const auto all = tried(small, 7, 0);
  CHECK(std::set(all.begin(), all.end()).size() == 6);
  CHECK(tried(small, 6, 0).size() == 5);
  CHECK(tried(small, 1, 0).empty());
}

TEST_CASE_FIXTURE(Searching, "a large space is searched by its seed, within the budget, and well") {
  Strings tunables;
  for (const std::string name : {"A", "B", "C", "D", "E", "F"})
    tunables.push_back(name + "=0,9,1,8,2,7,3,6,4,5");
  const auto large = space(tunables, {"A + B != 9"});
  for (const int seed : {0, 1, 2}) {
    const auto all = tried(large, 300, seed);
    CHECK(std::set(all.begin(), all.end()).size() == 299);
    CHECK(std::ranges::none_of(all,
                               [](auto each) { return stoi(each["A"]) + stoi(each["B"]) == 9; }));
    CHECK(cost(std::ranges::min(all, {}, cost)) == 0);
    CHECK(all == tried(large, 300, seed));
    CHECK(all != tried(large, 300, seed + 1));
  }
}

TEST_CASE_FIXTURE(Searching, "values are parted at the commas outside brackets") {
  CHECK(space({"T=Pair<int, Box<a, b>>, f(1, 2),1<<4,256>>1,x"}).tunables().front().values ==
        Strings{"Pair<int, Box<a, b>>", "f(1, 2)", "1<<4", "256>>1", "x"});
}

// Caches hold these bytes, so they must read the same for good.
TEST_CASE_FIXTURE(Sandbox, "a stored winner") {
  const Context hawk = context();
  Session session(hawk);
  const auto request = session.resolve({});
  const auto resolved = session.context_for(request);
  resolved.cache().put({{winner_type + std::string("key"),
                         "\x01\x0D\x01\x03"
                         "A=1\x01\x03"
                         "B=x\x02\x01\x05\x02\x03"
                         "sum"}});
  Remembered winner;
  SearchAction(resolved, "key", [&](const Remembered& found) {
    winner = found;
    return true;
  }).find();
  CHECK(winner.trial.config == Config{{"A", "1"}, {"B", "x"}});
  CHECK(winner.binary == "sum");
}

}  // namespace
}  // namespace hawk::test
