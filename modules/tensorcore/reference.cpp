// The arithmetic of each scheme, in integers and as plainly as possible. It defines the results.
#include "modules/tensorcore/reference.hpp"

#include <bit>
#include <climits>
#include <vector>

#include "modules/tensorcore/formats.hpp"

namespace hawk::tensorcore {
namespace {

using Terms = std::span<const Term>;
using Kind = Term::Kind;

constexpr int no_exponent = INT_MIN / 2;

// The product is exact and is not renormalised, so its significand may be anywhere below 4.
Term product_of(const Term& a, const Term& b) {
  const Kind kind = std::max(a.kind, b.kind);
  if (kind == Kind::infinite && (a.is_zero() || b.is_zero())) return {.kind = Kind::nan};
  return {a.significand * b.significand, a.exponent + b.exponent, a.point + b.point,
          a.negative != b.negative, kind};
}

// The sum of the terms, if it is NaN or infinite because one of them is.
std::optional<Term> special_sum(Terms terms) {
  std::optional<Term> sum;
  for (const Term& term : terms) {
    if (term.kind == Kind::finite) continue;
    if (term.kind == Kind::nan || (sum && sum->negative != term.negative))
      return Term{.kind = Kind::nan};
    sum = term;
  }
  return sum;
}

int largest_exponent(Terms terms, int floor = no_exponent) {
  for (const Term& term : terms) {
    if (term.significand != 0) floor = std::max(floor, term.exponent);
  }
  return floor;
}

enum class Toward { zero, minus_infinity };

// How many times 2^unit goes into the term.
std::int64_t count_units(const Term& term, int unit, Toward toward) {
  if (term.significand == 0) return 0;
  const auto size = static_cast<std::int64_t>(term.significand);
  const int shift = term.exponent - term.point - unit;
  if (shift >= 0) return term.negative ? -(size << shift) : size << shift;
  const int dropped = std::min(-shift, 63);
  if (!term.negative) return size >> dropped;
  return toward == Toward::zero ? -(size >> dropped) : -size >> dropped;
}

// Truncates each term to `kept_bits` below the exponent, and adds them. There is no sticky bit.
Term aligned_sum(Terms terms, int exponent, int kept_bits, Toward toward) {
  std::int64_t sum = 0;
  for (const Term& term : terms) sum += count_units(term, exponent - kept_bits, toward);
  return {static_cast<std::uint64_t>(sum < 0 ? -sum : sum), exponent, kept_bits, sum < 0};
}

// The sum is exact, except that all bits far below the leading one are folded into a sticky bit.
Term exact_sum(Terms terms) {
  if (const auto special = special_sum(terms)) return *special;
  constexpr int least_unit = -288, base_bits = 16;
  std::array<std::int64_t, 38> digits{};
  for (const Term& term : terms) {
    const int place = term.exponent - term.point - least_unit;
    const auto size = static_cast<std::int64_t>(term.significand << (place % base_bits));
    digits[place / base_bits] += term.negative ? -size : size;
  }
  const auto carry_through = [&](int sign) {
    std::int64_t carry = 0;
    for (auto& digit : digits) {
      carry += sign * digit;
      digit = carry & ((1 << base_bits) - 1);
      carry >>= base_bits;
    }
    return carry;
  };
  Term sum{.exponent = least_unit + static_cast<int>(digits.size()) * base_bits};
  sum.negative = carry_through(1) < 0;
  if (sum.negative) carry_through(-1);
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (sum.significand >> 40) {
      sum.significand |= *digit != 0;
    } else {
      sum.significand = (sum.significand << base_bits) + *digit;
      sum.exponent -= base_bits;
    }
  }
  return sum;
}

std::uint32_t nearest_word(Format format, const Term& term) {
  return encode(format, term, layout_of(format).fraction_bits, Rounding::rne);
}

std::uint32_t without_minus_zero(Format format, std::uint32_t word) {
  return word == layout_of(format).sign() ? 0 : word;
}

std::uint32_t ieee_add(Format format, std::uint32_t x, std::uint32_t y) {
  if (x == y && decode(format, x).is_zero()) return x;
  return nearest_word(format, exact_sum(std::array{decode(format, x), decode(format, y)}));
}

// Each step function is given its products, and may modify the vector.
using Products = std::vector<Term>;

std::uint32_t chain_step(const Model& model, Products& terms, std::uint32_t accumulator) {
  terms.push_back(decode(model.output, accumulator));
  if (const auto special = special_sum(terms)) return nearest_word(model.output, *special);
  const int exponent = largest_exponent(terms, model.min_exponent);
  const Term sum = aligned_sum(terms, exponent, model.fraction_bits, Toward::zero);
  return without_minus_zero(model.output,
                            encode(model.output, sum, model.result_bits, model.rounding));
}

// Deals the products into two piles, `run` at a time.
std::array<Products, 2> deal(const Products& products, std::size_t run) {
  std::array<Products, 2> piles;
  for (auto& pile : piles) pile.reserve(products.size());
  for (std::size_t k = 0; k < products.size(); ++k) piles[k / run % 2].push_back(products[k]);
  return piles;
}

std::uint32_t split_step(const Model& model, Products& products, std::uint32_t accumulator) {
  auto [first, second] = deal(products, 2);
  const auto sum = chain_step(model, second, chain_step(model, first, 0));
  return ieee_add(model.output, accumulator, sum);
}

std::uint32_t exact_step(const Model& model, Products& terms, std::uint32_t accumulator) {
  terms.push_back(decode(model.output, accumulator));
  return without_minus_zero(model.output, nearest_word(model.output, exact_sum(terms)));
}

bool is_subnormal(const Term& term) {
  return term.significand != 0 && term.significand >> term.point == 0;
}

std::uint32_t flush(std::uint32_t word) {
  return is_subnormal(decode(Format::fp32, word)) ? word & layout_of(Format::fp32).sign() : word;
}

std::uint32_t tree_sum(Terms products) {
  if (products.size() == 1) return flush(nearest_word(Format::fp32, products[0]));
  const std::size_t half = products.size() / 2;
  return flush(
      ieee_add(Format::fp32, tree_sum(products.first(half)), tree_sum(products.last(half))));
}

std::uint32_t pairwise_step(const Model& model, Products& products, std::uint32_t accumulator) {
  if (is_subnormal(decode(model.output, accumulator))) accumulator = 0;
  return flush(ieee_add(model.output, accumulator, tree_sum(products)));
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

std::uint32_t staged_step(const Model& model, Products& terms, std::uint32_t accumulator) {
  for (Term& product : terms) {
    const int width = static_cast<int>(std::bit_width(product.significand));
    if (width != 0 && width + product.exponent - product.point > 128)
      product = {.negative = product.negative, .kind = Kind::infinite};
  }
  const Term products = first_stage(model, terms);
  Term c = terms.emplace_back(decode(model.output, accumulator));
  if (const auto special = special_sum(terms)) return nearest_word(model.output, *special);

  const int exponent = largest_exponent(terms), kept_bits = model.fraction_bits;
  if (model.scheme == Scheme::staged_split && c.exponent < exponent - kept_bits - 1) c = {};
  c = aligned_sum({&c, 1}, exponent, kept_bits, Toward::minus_infinity);
  const Term sum = aligned_sum(std::array{products, c}, exponent, kept_bits + staged_extra_bits,
                               Toward::minus_infinity);
  return without_minus_zero(model.output, nearest_word(model.output, sum));
}

// These are in the order of the enum Scheme.
constexpr std::array scheme_steps = {chain_step,    split_step,  exact_step,
                                     pairwise_step, staged_step, staged_step};

Term operand(const Model& model, std::uint32_t word) {
  const Term term = decode(model.input, word);
  if (model.scheme == Scheme::split) return decode(Format::fp16, nearest_word(Format::fp16, term));
  return model.scheme == Scheme::pairwise && is_subnormal(term) ? Term{} : term;
}

void check_range(const char* name, int value, int least, int most) {
  if (value >= least && value <= most) return;
  throw Error(ErrorKind::usage, std::string(name) + " is " + std::to_string(value) +
                                    ", and must be from " + std::to_string(least) + " to " +
                                    std::to_string(most));
}

}  // namespace

void check_model(const Model& model) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw Error(ErrorKind::usage, rule);
  };
  const Scheme scheme = model.scheme;
  require(model.input != Format::fp32, "fp32 is no input format; fp32 words are read as tf32");
  require(model.output == Format::fp32 || model.output == Format::fp16,
          "the output format must be fp32 or fp16");
  require(model.output == Format::fp32 || has_own_rounding(scheme),
          "only the schemes chain and split have fp16 output");
  require(scheme != Scheme::split || model.input == Format::e4m3 || model.input == Format::e5m2,
          "the scheme split takes only e4m3 and e5m2");
  check_range("group", model.group, 1, largest_group);
  require(model.group % 2 == 0 || (scheme != Scheme::split && scheme != Scheme::staged_split),
          "this scheme needs an even group");
  require(scheme != Scheme::pairwise || std::has_single_bit(static_cast<unsigned>(model.group)),
          "the scheme pairwise needs a group that is a power of two");
  if (aligns(scheme)) check_range("fraction_bits", model.fraction_bits, 1, 40);
  if (!has_own_rounding(scheme)) return;
  check_range("result_bits", model.result_bits, 1, layout_of(model.output).fraction_bits);
  check_range("min_exponent", model.min_exponent, -1000, 0);
}

std::uint32_t reference_dot(const Model& model, Words a, Words b, std::uint32_t c) {
  const std::size_t step = step_of(model);
  Products products;
  products.reserve(step + 1);
  for (std::size_t start = 0; start < a.size(); start += step) {
    products.assign(step, Term{});
    for (std::size_t k = start; k < std::min(start + step, a.size()); ++k)
      products[k - start] = product_of(operand(model, a[k]), operand(model, b[k]));
    c = scheme_steps[static_cast<std::size_t>(model.scheme)](model, products, c);
  }
  return c;
}

std::uint32_t dot(const Model& model, Words a, Words b, std::uint32_t c) {
  check_model(model);
  if (a.size() != b.size()) {
    throw Error(ErrorKind::usage, "a has " + std::to_string(a.size()) + " words, and b has " +
                                      std::to_string(b.size()));
  }
  return reference_dot(model, a, b, c);
}

}  // namespace hawk::tensorcore
