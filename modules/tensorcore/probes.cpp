// The ideas are those of Hawkeye's authors, with numbers that also fit fp8.
#include "modules/tensorcore/probes.hpp"

#include <limits>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/verify.hpp"

namespace hawk::tensorcore {
namespace {

// Returns three slots whose terms are added in the same group.
std::array<int, 3> trio_of(const Model& model) {
  if (model.scheme == Scheme::chain) return {0, 1, model.group > 2 ? 2 : Probe::in_c};
  // The first group's sum is a term of the second.
  return model.group > 2 ? std::array{0, 1, 4} : std::array{0, 2, 3};
}

Probe blank(const Model& model) {
  return {model, step_of(model)};
}

// Two products that cancel, and a third term.
Probe beside_pair(const Model& model, double of_a, double of_b, int exponent, double factor = 1) {
  const auto [first, second, third] = trio_of(model);
  return blank(model).set(first, of_a, of_b).set(second, -of_a, of_b).put(third, exponent, factor);
}

Probes alignment(const Model& model) {
  Probes probes;
  for (const double units : {0.5, 0.75, 1.5, -0.5, -0.75, -1.5})
    probes.push_back(beside_large_pair(model, large_exponent - model.fraction_bits, units));
  return probes;
}

// The products are above 2, so renormalising them would drop the third term's bit.
Probes normalisation(const Model& model) {
  const double operand = 1.5 * power_of_two(large_exponent / 2);
  return {beside_pair(model, operand, operand, large_exponent - model.fraction_bits)};
}

Probes subnormal_operands(const Model& model) {
  const Layout& input = layout_of(model.input);
  const int least = input.min_exponent(), most = std::min(input.bias, 126);
  const double subnormal = power_of_two(least - 1), large = power_of_two(most);
  return {blank(model).set(0, subnormal, large),
          beside_pair(model, subnormal, large, least + most - model.fraction_bits - 1)};
}

// A sum that carries as far as it can, and one more term at each distance below it.
Probes rounding(const Model& model) {
  // A split model uses its second group, which would otherwise truncate the first group's sum
  // again.
  const int first = model.scheme == Scheme::split ? 2 : 0;
  Probes probes;
  for (const double sign : {1.0, -1.0}) {
    Probe base = blank(model).put(model.scheme == Scheme::split ? 0 : Probe::in_c, 8, sign * 1.75);
    for (int member = 1; member < model.group; ++member) {
      const int slot = model.scheme == Scheme::split ? member / 2 * 4 + member % 2 : member;
      base.set(first + slot, sign * 1.75 * 16, 1.75 * 16);
    }
    for (int exponent = 8; exponent >= 8 - model.fraction_bits; --exponent) {
      for (const double factor : {1.0, 1.5, -1.0})
        probes.push_back(Probe(base).put(first, exponent, sign * factor));
    }
  }
  return probes;
}

// Probes with single small terms, and with terms that decide how a sum near the smallest result is
// rounded.
Probes least_exponent(const Model& model) {
  Probes probes;
  const int least = layout_of(model.output).min_exponent() - model.result_bits;
  for (int exponent = 0; exponent > least - 48; --exponent) {
    probes.push_back(blank(model).put(0, exponent));
    probes.push_back(blank(model).put(Probe::in_c, exponent));
    if (exponent >= least) continue;
    probes.push_back(blank(model).put(0, least).put(1, exponent, -1));
    probes.push_back(blank(model).put(0, least - 1).put(1, exponent));
    probes.push_back(
        blank(model).put(Probe::in_c, exponent, 1 + power_of_two(least - 1 - exponent)));
  }
  return probes;
}

Probes range(const Model& model) {
  const double largest = to_double(model.output, layout_of(model.output).beyond() - 1);
  const int beyond = layout_of(model.output).bias + 1;
  const double root = power_of_two(beyond / 2);
  return {beside_pair(model, root, root, beyond - 1), blank(model).put(0, beyond),
          blank(model).put(0, 0).put(Probe::in_c, 0, largest)};
}

Probes special_values(const Model& model) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const int least = layout_of(model.output).min_exponent() - model.result_bits;
  const int most = layout_of(model.input).bias;
  Probes probes = {blank(model).set(0, infinity, 0),
                   blank(model).set(0, -infinity, 1),
                   blank(model).set(0, infinity, 1).set(1, -infinity, 1),
                   blank(model).set(0, infinity, 1).put(Probe::in_c, 0, -infinity),
                   blank(model).put(Probe::in_c, 0, -0.0),
                   blank(model).put(0, least - 2, -1),
                   blank(model).set(0, 0, power_of_two(most)).put(1, small_exponent),
                   blank(model),
                   blank(model)};
  probes.end()[-2].a[0] = layout_of(model.input).nan();
  probes.back().c = layout_of(model.output).nan() | layout_of(model.output).sign();
  return probes;
}

Probes random_data(const Model& model) {
  using enum Flavour;
  constexpr std::array flavours = {positive, tiny, spread};
  constexpr std::size_t count = 600;
  const std::size_t depth = step_of(model);
  Random random(1);
  const auto [a, b, c] = random_operands(model, flavours, count, 1, 1, depth, random);
  Probes probes(count, blank(model));
  for (std::size_t i = 0; i < count * depth; ++i) {
    probes[i / depth].a[i % depth] = a.word(i);
    probes[i / depth].b[i % depth] = b.word(i);
    probes[i / depth].c = c.word(i / depth);
  }
  return probes;
}

constexpr Study all_studies[] = {
    {"it does not cut terms toward zero when it aligns them", alignment},
    {"it renormalises products", normalisation},
    {"it flushes or normalises subnormal operands", subnormal_operands},
    {"it rounds a sum neither toward zero nor to the nearest", rounding},
    {"it treats small sums in another way", least_exponent},
    // This study runs twice. Its probes depend on result_bits, which its first run may have
    // revealed.
    {"it treats small sums in another way", least_exponent},
    {"it overflows in another way", range},
    {"it treats NaN, infinity or zero in another way", special_values},
    {"it answers every probe as a model would, but not random data", random_data},
};

}  // namespace

Probe& Probe::set(int slot, double of_a, double of_b) {
  a.at(slot) = to_word(input, of_a);
  b.at(slot) = to_word(input, of_b);
  is_exact &= to_double(input, a[slot]) == of_a && to_double(input, b[slot]) == of_b;
  return *this;
}

Probe& Probe::put(int slot, int exponent, double factor) {
  if (slot != in_c) {
    const int half = exponent >> 1;
    return set(slot, factor * power_of_two(exponent - half), power_of_two(half));
  }
  const double value = factor * power_of_two(exponent);
  c = to_word(output, value);
  is_exact &= to_double(output, c) == value;
  return *this;
}

Probe beside_large_pair(const Model& model, int exponent, double factor) {
  const double operand = power_of_two(large_exponent / 2);
  return beside_pair(model, operand, operand, exponent, factor);
}

std::span<const Study> studies() {
  return all_studies;
}

}  // namespace hawk::tensorcore
