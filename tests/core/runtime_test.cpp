// Calling and tuning from C++. tests/python has the rest of both.
#include "hawk/runtime.hpp"

#include <utility>

#include "hawk/bundle.hpp"
#include "hawk/jit.hpp"
#include "hawk/tune.hpp"
#include "modules/runtime/signature.hpp"
#include "tests/support/sandbox.hpp"
#include "util/parallel.hpp"

namespace hawk::test {
namespace {

Request portable(Settings settings = {}) {
  return {.sources = {{"k.cpp", R"(#include <hawk/kernel.hpp>
HAWK_KERNEL(length, hawk::Vector<Real, 2> v, hawk::Param<Real> a, Real& y) {
  y = a * hawk::sqrt(hawk::dot(v, v)) + sizeof(hawk::Index);
}
extern "C" void fill(int count, float value, float* out) { while (count--) out[count] = value; })"}},
          .settings = std::move(settings)};
}

TEST_CASE_FIXTURE(Sandbox, "a result and a bundle are called with containers and numbers") {
  const Result result = context().build(portable());
  bundle::write(result, path("out"));
  for (const Library& library : {load(result), load(path("out"))}) {
    const std::vector<std::array<float, 2>> v(100'000, {3, 4});
    std::vector<float> y(v.size());
    library["length"](v, 2, y);
    CHECK(y == std::vector<float>(v.size(), 14));
    library["fill"](2, 1.5F, y.data());
    CHECK((y[1] == 1.5F && y[2] == 14));

    const DeviceBuffer copy(Array::of(y.data(), 1), Device());
    library["length"](std::span(v).first(1), 0.5, copy.array());
    copy.copy_to(Array::of(y.data(), 1));
    CHECK(y[0] == 6.5F);
    CHECK_HOLDS(error_of([&] { library["length"](v, 2, std::as_const(y)); }).what(), "read-only");
    CHECK_HOLDS(error_of([&] { library["length"](v, 2, y.data()); }).what(), "must be an array");
    CHECK_HOLDS(error_of([&] { library["length"].native(); }).what(), "length_f32");
    CHECK(library["length_f64"].native().function);
  }
}

TEST_CASE_FIXTURE(Sandbox, "a Jit keeps its scope, and follows the environment") {
  const auto make = [&] {
    const auto scope = set_default_settings({{"static_shapes", true}});
    return Jit(context(), portable(), "length");
  };
  const Jit length = make();
  const std::array<std::array<double, 2>, 2> v = {{{3, 4}, {0, 1}}};
  std::array<double, 2> y{};
  length(v, 1, y);
  CHECK(y == std::array{9.0, 5.0});
  const std::array<Argument, 3> shorter = {std::span(v).first(1), 1, std::span(y).first(1)};
  CHECK(length.find(std::array<Argument, 3>{v, 1, y}));
  CHECK(!length.find(shorter));
  set_variable("HAWK_INDEX_DTYPE", "int64");
  length(v, 1, y);
  CHECK(y == std::array{13.0, 9.0});
}

TEST_CASE_FIXTURE(Sandbox, "tuning finds a winner, and then remembers it") {
  const Request request = {.sources = {{"k.cpp", R"(extern "C" int usleep(unsigned);
extern "C" void k(int* out) { *out = WAIT == 1; usleep(WAIT); })"}},
                           .settings = {{"tunables", {"WAIT=9000,0,1"}}}};
  std::vector<int> out = {7};
  std::string said;
  const BuildOptions options{.print = [&](std::string_view text) { said += text; }};
  const Tuned found = tune(context(), request, {.arguments = {out}}, options);
  CHECK(found.config == Config{{"WAIT", "0"}});
  CHECK(found.trials.back().dropped == "wrong");
  CHECK(out[0] == 7);
  CHECK_HOLDS(said, "config = { WAIT = 0 }");

  const auto production = context({{"disallow_autotuning", true}});
  CHECK(tune(production, request, {.arguments = {out}}).origin == "stored");
  CHECK(error_of([&] { check_autotuning_disabled(production); }).kind() == ErrorKind::setting);
}

// Bundles hold this text, so it must read the same for good.
TEST_CASE("a stored signature") {
  const std::string text =
      "1 4 256 -1\nin f 4 3 0,param f 8 2 2,param x 3 0 0,out u 1 0 0\nk\n"
      "Vector<float, (1 > 0) + 2> v_, Param<Matrix<double, 2, 2>> m, Param<S> s, unsigned char &y";
  const auto signature = runtime::parse_signature(text);
  Strings found;
  for (const auto& each : signature.parameters) {
    found.push_back(each.name + "@" + std::to_string(each.offset) + "x" +
                    std::to_string(each.shape.count()));
  }
  CHECK(join(found, " ") == "v@8x3 m@16x4 s@48x1 y@56x1");
  CHECK(signature.packed_bytes == 64);
  for (const auto& damaged :
       {"2" + text.substr(1), text.substr(0, 30), replace_all(text, "2 2,", "99 99,")}) {
    CHECK(error_of([&] { runtime::parse_signature(damaged); }).kind() == ErrorKind::input);
  }
}

TEST_CASE("a parallel loop runs each index once, and passes an exception on") {
  std::vector<int> counts(10'000);
  parallel_for(100, 4, [&](std::size_t outer) {
    parallel_for(100, 3, [&](std::size_t inner) { ++counts[(outer * 100) + inner]; });
  });
  CHECK(counts == std::vector<int>(10'000, 1));
  const auto fail = [](std::size_t index) {
    if (index == 500) throw Error(ErrorKind::runtime, "500");
  };
  CHECK_HOLDS(error_of([&] { parallel_for(1000, 4, fail); }).what(), "500");
}

}  // namespace
}  // namespace hawk::test
