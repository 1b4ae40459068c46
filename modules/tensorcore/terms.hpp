// Exact arithmetic on terms, of which the reference path's steps are made.
#pragma once

#include <climits>

#include "modules/tensorcore/formats.hpp"

namespace hawk::tensorcore {

using Terms = std::span<const Term>;
using Products = std::vector<Term>;

inline constexpr int no_exponent = INT_MIN / 2;

enum class Toward { zero, minus_infinity };

/// The product is exact and is not renormalised, so its significand may be anywhere below 4.
Term product_of(const Term& a, const Term& b);
/// The sum of the terms, if it is NaN or infinite because one of them is.
std::optional<Term> special_sum(Terms terms);
/// Zeros do not count.
int largest_exponent(Terms terms, int floor = no_exponent);
/// The exponent of the leading bit.
int top_of(const Term& term);
/// How many times 2^unit goes into the term.
std::int64_t count_units(const Term& term, int unit, Toward toward);
Term from_units(std::int64_t count, int exponent, int kept_bits);
/// Truncates each term to `kept_bits` below the exponent, and adds them. There is no sticky bit.
Term aligned_sum(Terms terms, int exponent, int kept_bits, Toward toward);
/// The sum is exact, except that all bits far below the leading one are folded into a sticky bit.
Term exact_sum(Terms terms);
bool is_subnormal(const Term& term);
/// Deals the products into two piles, `run` at a time.
std::array<Products, 2> deal(const Products& products, std::size_t run);

std::uint32_t without_minus_zero(Format format, std::uint32_t word);
std::uint32_t ieee_add(Format format, std::uint32_t x, std::uint32_t y);

}  // namespace hawk::tensorcore
