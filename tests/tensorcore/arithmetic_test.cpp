#include <cfenv>
#include <cmath>

#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/verify.hpp"
#include "tests/tensorcore/support.hpp"

namespace hawk::tensorcore {
namespace {

std::size_t differences(const Tensor& x, const Tensor& y) {
  REQUIRE(x.shape == y.shape);
  std::size_t count = 0;
  for (std::size_t i = 0, size = x.size(); i < size; ++i) count += x.word(i) != y.word(i);
  return count;
}

// Returns the most elements that any width left to the reference path.
std::size_t check_paths(const Model& model, const Factor& a, const Factor& b, const Tensor& c,
                        std::size_t threads = 1) {
  INFO(describe(model), "B is ", to_string(b.words.format), ", shapes ", shape_text(a.words.shape),
       shape_text(b.words.shape));
  const Tensor expected = multiply(model, a, b, c, {}, nullptr).d;
  std::size_t by_reference = 0;
  for (const TileCode& code : tile_codes()) {
    INFO("lanes ", code.lanes);
    const auto fast = multiply(model, a, b, c, {threads}, &code);
    CHECK(differences(fast.d, expected) == 0);
    by_reference = std::max(by_reference, fast.by_reference);
  }
  return by_reference;
}

std::size_t check_paths(const Model& model, const Operands& in, std::size_t threads = 1) {
  return check_paths(model, in.a, in.b, in.c, threads);
}

// Another format that the model's instruction may take for B.
Format random_partner(const Model& model, Random& random) {
  const auto format = static_cast<Format>(
      random.between(static_cast<int>(Format::e4m3), static_cast<int>(Format::uint8)));
  const bool is_fp8 = format == Format::e4m3 || format == Format::e5m2;
  const bool fits = can_pair(model.input, format) && model.scheme != Scheme::bundled &&
                    (is_fp8 || model.scheme != Scheme::split);
  return fits ? format : model.input;
}

// K is the axis that is `back` from the end.
void add_random_scales(Factor& factor, std::size_t back, Format format, Flavour flavour,
                       Random& random) {
  Shape shape = factor.words.shape;
  shape[shape.size() - back] = pieces(shape[shape.size() - back], factor.block);
  const int one = static_cast<int>(to_word(format, 1));
  const int centre = format == Format::ue4m3    ? one
                     : flavour == Flavour::tiny ? 60
                     : flavour == Flavour::huge ? 186
                                                : one;
  WordList words(Tensor{.shape = shape}.size());
  for (auto& word : words) {
    word = flavour == Flavour::bits
               ? random.between(0, 255)
               : centre + random.between(-20, 20) / (flavour == Flavour::spread ? 1 : 4);
    if (flavour == Flavour::specials && random.between(0, 9) == 0)
      word = random.between(0, 1) * 255;
  }
  factor.scales = make_tensor(format, shape, words);
}

void check_every_flavour(const Model& model, Random& random) {
  for (int number = 0; number < flavour_count; ++number) {
    const std::array flavour = {static_cast<Flavour>(number)};
    const std::size_t m = random.between(1, 5), n = random.between(1, 18);
    const std::size_t k = random.between(1, 2 * static_cast<int>(step_of(model)) + 3);
    INFO("flavour ", number);
    Model for_b = model;
    for_b.input = random_partner(model, random);
    const Operands in = random_operands(model, flavour, 1, m, n, k, random);
    Factor a(in.a),
        b(for_b == model ? in.b : random_operands(for_b, flavour, 1, m, n, k, random).b);
    if (takes_scales(model.scheme)) {
      const int kind = model.scheme == Scheme::bundled ? random.between(0, 2) : 0;
      a.block = b.block = kind == 0 ? scale_block : bundle_length;
      add_random_scales(a, 1, kind == 2 ? Format::ue4m3 : Format::ue8m0, flavour[0], random);
      add_random_scales(b, 2, kind == 2 ? Format::ue4m3 : Format::ue8m0, flavour[0], random);
    }
    const auto slow = check_paths(model, a, b, in.c);
    if (flavour[0] == Flavour::near_one) CHECK(slow == 0);
  }
}

long rounds_to_run(long by_default) {
  const char* rounds = std::getenv("HAWK_TEST_ROUNDS");
  return rounds ? std::stol(rounds) : by_default;
}

Model random_model(Random& random) {
  Model model;
  model.scheme = static_cast<Scheme>(random.between(0, 1) ? 0 : random.between(1, 5));
  model.input = static_cast<Format>(model.scheme == Scheme::split ? random.between(4, 5)
                                                                  : random.between(1, 7));
  model.output =
      has_own_rounding(model.scheme) && random.between(0, 2) == 0 ? Format::fp16 : Format::fp32;
  model.group = model.scheme == Scheme::chain ? random.between(1, 40) : 2 << random.between(0, 4);
  model.fraction_bits = random.between(4, 40);
  const int most = layout_of(model.output).fraction_bits;
  model.result_bits = std::min(most, random.between(2, 2 * most));
  model.rounding = static_cast<Rounding>(random.between(0, 1));
  model.min_exponent = random.between(0, 1) ? random.between(-150, -120) : random.between(-30, 0);
  return model;
}

}  // namespace

TEST_CASE("NVIDIA's special values") {
  check_dot("h100 bf16 fp32", "ffc1", "3f80", "0", "7fffffff");
  check_dot("h100 bf16 fp32", "7f80 ff80", "3f80*2", "0", "7fffffff");
  check_dot("h100 bf16 fp32", "ff80 3f80", "3f80*2", "7f7fffff", "ff800000");
  check_dot("a100 fp16 fp16", "3c00", "3c00", "fe01", "7fff");
  // 2^127 twice overflows although the sum is cut, and a later group does not bring it back.
  check_dot("a100 bf16 fp32", "7f00 7f00 0*6 ff00", "3f80*9", "0", "7f800000");
  check_dot("h100 bf16 fp32", "7f00 7f00 0*6 ff00", "3f80*9", "0", "7f000000");
  // 65504 + 16 is a tie, which goes to infinity.
  check_dot("v100 fp16 fp16", "4c00", "3c00", "7bff", "7c00");
  check_dot("v100 fp16 fp16", "4bff", "3c00", "7bff", "7bff");
  check_dot("a100 fp16 fp32", "8000", "3c00", "80000000", "00000000");
  check_dot("a100 bf16 fp32", "0", "0", "80000001", "80000001");
  check_dot("a100 fp16 fp16", "0001", "4200", "0001", "0004");
  check_dot("a100 tf32 fp32", "3f801fff", "40001fff", "0", "40000000");
  check_dot("a100 tf32 fp32", "7f800001", "3f800000", "0", "7f800000");
  // 2^-9 * 2^8 has the exponent 2 in e4m3, which cuts 2^-13 off, but -1 in fp16.
  check_dot("ada e4m3 fp32", "01 02", "78 10", "0", "3f000000");
  check_dot("b200 e4m3 fp32 mmasync", "01 01", "78 01", "0", "3f000040");
}

TEST_CASE("AMD's schemes, on sums worked out from their descriptions") {
  // 1 + 2^-24 is a tie. Only an exact sum sees the 2^-100 beyond it.
  check_dot("mi100 bf16 fp32", "3380 0d80", "3f80*2", "3f800000", "3f800001");
  check_dot("mi100 bf16 fp32", "3380 8d80", "3f80*2", "3f800000", "3f800000");
  check_dot("mi100 bf16 fp32", "7180 f180", "7180*2", "00000003", "00000003");
  // (1 + 2^-24) + (2^-24 + 2^-24), against two pairs in a row.
  check_dot("mi250 bf16 fp32", "3f80 3380*3", "3f80*4", "0", "3f800001");
  check_dot("mi250 bf16 fp32", "3380 0 3380 0", "3f80*4", "3f800000", "3f800001");
  check_dot("mi250 bf16 fp32 mfma", "3380 0 3380 0", "3f80*4", "3f800000", "3f800000");
  check_dot("mi250 fp16 fp32", "0001", "7800", "80000001", "00000000");
  check_dot("mi250 bf16 fp32", "8080*4", "3f00*4", "80000000", "80000000");
  // Products are cut toward zero, and the accumulator toward minus infinity.
  check_dot("mi300 bf16 fp32", "3f80 b080", "3f80*2", "0", "3f800000");
  check_dot("mi300 bf16 fp32", "3f80", "3f80", "b0800000", "3f7fffff");
  // The sum keeps 31 bits below its own leading one.
  check_dot("mi300 bf16 fp32", "3380 3000", "3f80*2", "3f800000", "3f800001");
  check_dot("mi300 bf16 fp32", "3380 2f80", "3f80*2", "3f800000", "3f800000");
  check_dot("mi300 bf16 fp32", "5f80 df80", "5f80*2", "0", "ffc00000");
  // -2^-30 is rounded down in an odd place, and cut in an even one. Far below, c is dropped.
  check_dot("mi300 e5m2fnuz fp32", "40 84", "40 04", "0", "3f7fffff");
  check_dot("mi300 e5m2fnuz fp32", "40 0 84", "40 0 04", "0", "3f800000");
  check_dot("mi300 e4m3fnuz fp32", "40", "40", "b3000000", "3f7fffff");
  check_dot("mi300 e4m3fnuz fp32", "40", "40", "b2800000", "3f800000");
  check_dot("mi300 e4m3fnuz fp32", "80", "00", "0", "ffc00000");
}

TEST_CASE("RDNA's NaNs and 16-bit outputs") {
  check_dot("rdna3 fp16 fp32", "7e00 7c00", "3c00 0", "7f800001", "ffc00a3d");
  check_dot("rdna3 fp16 fp32", "7c00", "0", "7f800001", "ffc00000");
  check_dot("rdna3 fp16 fp32", "7c00", "3c00", "7f800001", "7fc00001");
  check_dot("rdna4 e5m2 fp32", "7c", "3c", "ff800000", "ffc00a3d");
  check_dot("rdna4 fp16 fp16", "7e00", "0", "0", "fe3d");
  check_dot("rdna4 bf16 bf16", "7fc0", "0", "0", "fffd");
  check_dot("rdna3 bf16 bf16", "7f80", "0", "0", "ffc0");
  // 1 + 3 * 2^-8 is cut off in bf16, and 1 + 3 * 2^-11 is rounded in fp16.
  check_dot("rdna4 bf16 bf16", "3c40", "3f80", "3f80", "3f81");
  check_dot("rdna4 fp16 fp16", "1600", "3c00", "3c00", "3c02");
}

TEST_CASE("fp64 is a chain of the C library's fused multiply-adds, on every path") {
  Random random(7);
  constexpr std::size_t side = 20, depth = 3;
  const auto draw = [&](std::size_t count, int centre) {
    constexpr std::array<double, 6> rare = {0.0, -0.0, INFINITY, -INFINITY, NAN, 5e-324};
    std::vector<double> values(count);
    for (double& each : values) {
      const double significand =
          random.between(-4, 4) + std::ldexp(random.bits(), -random.between(32, 84));
      each = random.between(0, 40) == 0
                 ? rare.at(random.between(0, 5))
                 : std::ldexp(significand, centre + random.between(-2, 2) * random.between(0, 30));
    }
    return values;
  };
  for (const int centre : {0, 0, 0, -520, -535, 505}) {
    const auto a = draw(side * depth, centre), b = draw(depth * side, centre),
               c = draw(side * side, 2 * centre);
    std::vector<std::uint64_t> expected;
    for (std::size_t i = 0; i < side * side; ++i) {
      double d = c[i];
      for (std::size_t k = 0; k < depth; ++k)
        d = std::fma(a[i / side * depth + k], b[k * side + i % side], d);
      expected.push_back(std::isnan(d) ? fp64_nan : std::bit_cast<std::uint64_t>(d));
    }
    for (const bool reference : {false, true}) {
      const Tensor d =
          matmul(model_of("a100 fp64 fp64"), {Format::fp64, a.data(), {side, depth}},
                 {Format::fp64, b.data(), {depth, side}},
                 Tensor{Format::fp64, c.data(), {side, side}}, {.reference = reference});
      CHECK(std::ranges::equal(std::span(static_cast<const std::uint64_t*>(d.data), side * side),
                               expected));
    }
  }
}

TEST_CASE("a sum beyond 31 bits does not wrap") {
  check_dot("h100 fp16 fp32", "3fff*16", "3fff*16", "3ff00000", "4283a002");
  check_dot("b200 e4m3 fp32", "3f*32", "37*32", "3f000000", "42630000");
}

TEST_CASE("the fast path equals the reference for each built-in model") {
  REQUIRE_FALSE(tile_codes().empty());
  Random random(1);
  for (const Model& model : distinct_models()) {
    for (long left = rounds_to_run(3); left > 0 && model.input != Format::fp64; --left)
      check_every_flavour(model, random);
  }
}

TEST_CASE("and for random models") {
  Random random(2);
  for (long left = rounds_to_run(60); left > 0; --left)
    check_every_flavour(random_model(random), random);
}

TEST_CASE("and for awkward shapes on any number of threads") {
  Random random(3);
  constexpr std::array near_one = {Flavour::near_one};
  const Model hopper = model_of("h100 bf16 fp32"), by_halves = model_of("h100 e4m3 fp16 mmasync");
  using Sizes = std::array<std::size_t, 3>;
  for (const auto [m, n, k] :
       {Sizes{0, 3, 2}, {3, 0, 2}, {2, 3, 0}, {257, 2, 3}, {1, 259, 5}, {3, 2, 1100}}) {
    for (const Model& model : {hopper, by_halves})
      check_paths(model, random_operands(model, near_one, 2, m, n, k, random), 3);
  }
  // Enough work for seven threads. Its diagonal is checked against the reference.
  const auto [a, b, c] = random_operands(hopper, near_one, 1, 97, 131, 290, random);
  const Tensor one = matmul(hopper, a, b, c, {1});
  for (const std::size_t threads : {2, 7})
    CHECK(differences(matmul(hopper, a, b, c, {threads}), one) == 0);
  for (std::size_t j = 0; j < 131; ++j) {
    WordList row, column;
    for (std::size_t k = 0; k < 290; ++k) {
      row.push_back(a.word(j % 97 * 290 + k));
      column.push_back(b.word(k * 131 + j));
    }
    CHECK(one.word(j % 97 * 131 + j) == dot(hopper, row, column, c.word(j % 97 * 131 + j)));
  }
}

TEST_CASE("a NaN sends only its own row to the reference path") {
  Random random(4);
  const Model model = model_of("h100 bf16 fp32");
  const auto in = random_operands(model, std::array{Flavour::near_one}, 1, 32, 20, 16, random);
  *static_cast<std::uint16_t*>(const_cast<void*>(in.a.data)) = 0x7fc0;
  CHECK(check_paths(model, in) == 20);
}

TEST_CASE("a mask in C, and tiny numbers, send nothing to the reference path") {
  Random random(8);
  for (const char* name :
       {"h100 bf16 fp32", "mi300 bf16 fp32", "rdna3 bf16 fp32", "rdna4 bf16 fp32"}) {
    const Model model = model_of(name);
    const auto in =
        random_operands(model, std::array{Flavour::tiny, Flavour::near_one}, 2, 4, 4, 40, random);
    CHECK(check_paths(model, in) == 0);
    CHECK(check_paths(model, in.a, in.b,
                      make_tensor(Format::fp32, {4}, words_of("0 ff800000 7f800000 7f800001"))) ==
          0);
  }
}

TEST_CASE("the program's rounding mode changes nothing, and is left as it was") {
  Random random(5);
  REQUIRE(std::fesetround(FE_UPWARD) == 0);
  for (const char* name : {"h100 bf16 fp32", "h100 fp16 fp16", "mi250 fp16 fp32"})
    check_every_flavour(model_of(name), random);
  volatile float tiny = 0x1p-30F;
  CHECK(1 + tiny > 1);
  std::fesetround(FE_TONEAREST);
}

TEST_CASE("a product can be cancelled") {
  Random random(6);
  const Model model = model_of("h100 bf16 fp32");
  const auto in = random_operands(model, std::array{Flavour::near_one}, 1, 2, 2, 2, random);
  CHECK_THROWS_WITH_AS(matmul(model, in.a, in.b, {}, {.cancelled = [] { return true; }}),
                       "the product was cancelled", Error);
}

}  // namespace hawk::tensorcore
