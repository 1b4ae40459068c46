#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/verify.hpp"
#include "tests/tensorcore/support.hpp"

namespace hawk::tensorcore {
namespace {

BlackBox box_of(const Model& model) {
  return [=](const Tensor& a, const Tensor& b, const Tensor& c) { return matmul(model, a, b, c); };
}

// Whether some term is small enough, and has bits low enough, for the least exponent to matter.
bool shows_min_exponent(const Model& model) {
  const Layout& input = layout_of(model.input);
  const Layout& unit = layout_of(model.scheme == Scheme::split ? Format::fp16 : model.input);
  const int lowest_bit = 2 * (input.min_exponent() - input.fraction_bits);
  return model.min_exponent > 2 * unit.min_exponent() &&
         model.min_exponent - model.fraction_bits > lowest_bit;
}

void check_recovery(const Model& hidden) {
  INFO(describe(hidden));
  Model found = characterize(box_of(hidden), hidden.input, hidden.output);
  if (!shows_min_exponent(hidden)) {
    CHECK(verify(found, box_of(hidden), 2 * flavour_count, 99).different == 0);
    found.min_exponent = hidden.min_exponent;
  }
  CHECK(describe(found) == describe(hidden));
}

Model random_probeable_model(Random& random) {
  Model model;
  model.scheme = random.between(0, 3) == 0 ? Scheme::split : Scheme::chain;
  const bool is_split = model.scheme == Scheme::split;
  model.input = static_cast<Format>(is_split ? random.between(4, 5) : random.between(1, 7));
  model.output = random.between(0, 2) == 0 ? Format::fp16 : Format::fp32;
  model.group = is_split ? 2 * random.between(1, 32) : random.between(2, 64);
  model.fraction_bits = random.between(10, 30);
  const Layout& output = layout_of(model.output);
  model.result_bits =
      std::min({output.fraction_bits, model.fraction_bits + 1, random.between(8, 32)});
  model.rounding = static_cast<Rounding>(random.between(0, 1));
  model.min_exponent = output.min_exponent() - random.between(0, 7);
  return model;
}

std::string failure_of(const BlackBox& box) {
  try {
    return describe(characterize(box, Format::bf16));
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::check);
    return error.what();
  }
}

// Hopper, with each word of its operands or of its result changed.
BlackBox altered(bool is_result, std::uint32_t (*change)(std::uint32_t)) {
  return [=, model = model_of("h100 bf16 fp32")](const Tensor& a, const Tensor& b,
                                                 const Tensor& c) {
    const auto changed = [&](const Tensor& tensor) {
      WordList words(tensor.size());
      for (std::size_t i = 0; i < words.size(); ++i) words[i] = change(tensor.word(i));
      return make_tensor(tensor.format, tensor.shape, words);
    };
    return is_result ? changed(matmul(model, a, b, c)) : matmul(model, changed(a), changed(b), c);
  };
}

}  // namespace

TEST_CASE("each built-in model is recovered from its answers alone") {
  for (const Model& model : distinct_models()) {
    const bool can_be_probed = model.input <= Format::e5m2fnuz && model.output != Format::bf16 &&
                               !takes_scales(model.scheme);
    if (can_be_probed) check_recovery(model);
  }
}

TEST_CASE("so are random models") {
  const char* rounds = std::getenv("HAWK_TEST_ROUNDS");
  Random random(7);
  for (long left = rounds ? std::stol(rounds) : 40; left > 0; --left)
    check_recovery(random_probeable_model(random));
}

TEST_CASE("a unit outside the model is refused, with the reason") {
  const auto flush = [](std::uint32_t word) { return word & 0x7f80 ? word : 0; };
  CHECK(holds(failure_of(altered(false, flush)), "subnormal operands"));
  const auto other_nan = [](std::uint32_t word) { return word == 0x7fffffff ? 0x7fc00000 : word; };
  CHECK(holds(failure_of(altered(true, other_nan)), "NaN, infinity or zero"));
  const auto saturate = [](std::uint32_t word) { return word == 0x7f800000 ? word - 1 : word; };
  CHECK(holds(failure_of(altered(true, saturate)), "overflows"));
  CHECK(holds(failure_of(altered(true, [](std::uint32_t) { return 0U; })), "lone product"));
}

TEST_CASE("verifying notices a change of one in any parameter") {
  const Model hopper = model_of("h100 bf16 fp32");
  CHECK(verify(hopper, box_of(hopper), 100).different == 0);
  for (const auto member :
       {&Model::group, &Model::fraction_bits, &Model::result_bits, &Model::min_exponent}) {
    Model other = hopper;
    --(other.*member);
    const auto found = verify(hopper, box_of(other), 300);
    INFO(describe(other));
    const Mismatch first = found.first.value_or(Mismatch{});
    CHECK(first.expected != first.got);
    CHECK(dot(hopper, first.a, first.b, first.c) == first.expected);
    CHECK(dot(other, first.a, first.b, first.c) == first.got);
  }
}

}  // namespace hawk::tensorcore
