#include "modules/tensorcore/reference_amd.hpp"

#include <algorithm>
#include <utility>

#include "modules/tensorcore/schemes.hpp"

namespace hawk::tensorcore {
namespace {

using Kind = Term::Kind;

constexpr int least_fp32_exponent = layout_of(Format::fp32).min_exponent();
// The NaNs of an invalid operation, and of a NaN operand on RDNA.
constexpr std::uint32_t invalid_nan = 0xffc00000, operand_nan = 0xffc00a3d;

std::uint32_t flush(std::uint32_t word) {
  return is_subnormal(decode(Format::fp32, word)) ? word & layout_of(Format::fp32).sign() : word;
}

std::uint32_t tree_sum(Terms products) {
  if (products.size() == 1) return flush(nearest_word(Format::fp32, products[0]));
  const std::size_t half = products.size() / 2;
  return flush(
      ieee_add(Format::fp32, tree_sum(products.first(half)), tree_sum(products.last(half))));
}

// The result has the largest product's exponent, even if the products cancel.
Term first_stage(const Model& model, const Products& products) {
  const auto sum_of = [&](Terms terms) {
    return aligned_sum(terms, largest_exponent(terms), model.fraction_bits, Toward::zero);
  };
  if (model.scheme == Scheme::staged) return sum_of(products);
  const auto [even, odd] = deal(products, 1);
  return aligned_sum(std::array{sum_of(even), sum_of(odd)}, largest_exponent(products),
                     model.fraction_bits, Toward::minus_infinity);
}

// In 16 bits, a NaN keeps its sign, its quiet bit and its lowest bits.
std::uint32_t nan_in(Format format, std::uint32_t nan) {
  if (format == Format::fp32) return nan;
  if (format == Format::fp16) return 0xfe00 | (nan & 0x1ff);
  return 0xffc0 | (nan & 0x3f);
}

std::optional<std::uint32_t> rdna_special(const Model& model, const Products& products,
                                          std::uint32_t accumulator) {
  const auto invalid = nan_in(model.output, size_of(model.input) == 1 ? operand_nan : invalid_nan);
  if (std::ranges::any_of(products, &Term::has_nan_operand))
    return nan_in(model.output, operand_nan);
  const auto of_products = special_sum(products);
  if (of_products && of_products->kind == Kind::nan) return invalid;
  const Term c = decode(model.output, accumulator);
  if (c.kind == Kind::nan) return accumulator | (1U << (layout_of(model.output).fraction_bits - 1));
  const auto sum = special_sum(std::array{of_products.value_or(Term{}), c});
  if (!sum) return std::nullopt;
  return sum->kind == Kind::nan ? invalid : nearest_word(model.output, *sum);
}

// A zero accumulator counts with its format's least exponent.
int rdna_unit(const Model& model, const Products& products, const Term& c) {
  return std::max(largest_exponent(products), c.exponent - rdna_extra_bits) - model.fraction_bits;
}

// bf16 is the upper half of the fp32 result.
std::uint32_t rdna_word(Format format, const Term& sum) {
  if (format == Format::bf16) return rdna_word(Format::fp32, sum) >> 16;
  return without_minus_zero(format, nearest_word(format, sum));
}

// The sum is rounded as if the exponent had no lower limit, so only one that stays below the least
// normal number is flushed.
bool is_flushed(Term sum) {
  if (top_of(sum) >= least_fp32_exponent) return false;
  sum.exponent += 1;
  return top_of(decode(Format::fp32, nearest_word(Format::fp32, sum))) <= least_fp32_exponent;
}

}  // namespace

std::uint32_t exact_step(const Model& model, Products& terms, std::uint32_t accumulator) {
  terms.push_back(decode(model.output, accumulator));
  return without_minus_zero(model.output, nearest_word(model.output, exact_sum(terms)));
}

std::uint32_t pairwise_step(const Model& model, Products& products, std::uint32_t accumulator) {
  if (is_subnormal(decode(model.output, accumulator))) accumulator = 0;
  return flush(ieee_add(model.output, accumulator, tree_sum(products)));
}

std::uint32_t staged_step(const Model& model, Products& terms, std::uint32_t accumulator) {
  for (Term& product : terms) {
    if (top_of(product) >= 128) product = {.negative = product.negative, .kind = Kind::infinite};
  }
  const Term products = first_stage(model, terms);
  Term c = terms.emplace_back(decode(model.output, accumulator));
  if (const auto special = special_sum(terms)) {
    return special->kind == Kind::nan ? invalid_nan : nearest_word(model.output, *special);
  }
  const int exponent = largest_exponent(terms, least_fp32_exponent),
            kept_bits = model.fraction_bits;
  if (model.scheme == Scheme::staged_split && c.exponent < exponent - kept_bits - 1) c = {};
  c = aligned_sum({&c, 1}, exponent, kept_bits, Toward::minus_infinity);
  const Term sum = aligned_sum(std::array{products, c}, exponent, kept_bits + staged_extra_bits + 1,
                               Toward::minus_infinity);
  return nearest_word(model.output,
                      aligned_sum({&sum, 1}, std::max(top_of(sum), least_fp32_exponent),
                                  kept_bits + staged_extra_bits, Toward::minus_infinity));
}

std::uint32_t complement_step(const Model& model, Products& products, std::uint32_t accumulator) {
  if (const auto special = rdna_special(model, products, accumulator)) return *special;
  const bool flushes = model.output != Format::fp16;
  Term c = decode(model.output, accumulator);
  if (flushes && is_subnormal(c)) c.significand = 0;
  if (c.is_zero() && std::ranges::all_of(products, &Term::is_zero)) return 0;
  const int unit = rdna_unit(model, products, c);
  products.push_back(c);
  std::int64_t count = 0;
  for (Term term : products) {
    const bool is_opposite = std::exchange(term.negative, false) != c.negative;
    const auto size = count_units(term, unit, Toward::zero);
    count += is_opposite ? ~size : size;
  }
  const Term sum = from_units(c.negative ? -count : count, unit, 0);
  return flushes && is_flushed(sum) ? 0 : rdna_word(model.output, sum);
}

std::uint32_t floored_step(const Model& model, Products& products, std::uint32_t accumulator) {
  if (const auto special = rdna_special(model, products, accumulator)) return *special;
  Term c = decode(model.output, accumulator);
  const int unit = rdna_unit(model, products, c);
  if (top_of(c) < unit && unit > layout_of(model.output).min_exponent()) c = {};
  Products terms = {c};
  for (const Products& bundle : deal(products, floored_bundle(model))) {
    terms.push_back(
        aligned_sum(bundle, largest_exponent(bundle), model.fraction_bits, Toward::minus_infinity));
  }
  return rdna_word(model.output, aligned_sum(terms, unit, 0, Toward::minus_infinity));
}

}  // namespace hawk::tensorcore
