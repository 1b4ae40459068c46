#include "modules/tensorcore/terms.hpp"

#include <algorithm>
#include <bit>

namespace hawk::tensorcore {

using Kind = Term::Kind;

Term product_of(const Term& a, const Term& b) {
  const Kind kind = std::max(a.kind, b.kind);
  if (kind == Kind::infinite && (a.is_zero() || b.is_zero())) return {.kind = Kind::nan};
  return {a.significand * b.significand,
          a.exponent + b.exponent,
          a.point + b.point,
          a.negative != b.negative,
          kind,
          kind == Kind::nan};
}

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

int largest_exponent(Terms terms, int floor) {
  for (const Term& term : terms) {
    if (term.significand != 0) floor = std::max(floor, term.exponent);
  }
  return floor;
}

int top_of(const Term& term) {
  if (term.significand == 0) return no_exponent;
  return static_cast<int>(std::bit_width(term.significand)) - 1 + term.exponent - term.point;
}

Term from_units(std::int64_t count, int exponent, int kept_bits) {
  return {static_cast<std::uint64_t>(count < 0 ? -count : count), exponent, kept_bits, count < 0};
}

std::int64_t count_units(const Term& term, int unit, Toward toward) {
  if (term.significand == 0) return 0;
  const auto size = static_cast<std::int64_t>(term.significand);
  const int shift = term.exponent - term.point - unit;
  if (shift >= 0) return term.negative ? -(size << shift) : size << shift;
  const int dropped = std::min(-shift, 63);
  if (!term.negative) return size >> dropped;
  return toward == Toward::zero ? -(size >> dropped) : -size >> dropped;
}

Term aligned_sum(Terms terms, int exponent, int kept_bits, Toward toward) {
  std::int64_t sum = 0;
  for (const Term& term : terms) sum += count_units(term, exponent - kept_bits, toward);
  return from_units(sum, exponent, kept_bits);
}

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

std::uint32_t without_minus_zero(Format format, std::uint32_t word) {
  return word == layout_of(format).sign() ? 0 : word;
}

std::uint32_t ieee_add(Format format, std::uint32_t x, std::uint32_t y) {
  if (x == y && decode(format, x).is_zero()) return x;
  return nearest_word(format, exact_sum(std::array{decode(format, x), decode(format, y)}));
}

std::array<Products, 2> deal(const Products& products, std::size_t run) {
  std::array<Products, 2> piles;
  for (auto& pile : piles) pile.reserve(products.size());
  for (std::size_t k = 0; k < products.size(); ++k) piles[k / run % 2].push_back(products[k]);
  return piles;
}

bool is_subnormal(const Term& term) {
  return term.significand != 0 && term.significand >> term.point == 0;
}

}  // namespace hawk::tensorcore
