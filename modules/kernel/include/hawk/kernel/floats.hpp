// The bits of floats, and exact arithmetic on them.
#pragma once

#include "hawk/kernel/base.hpp"

namespace hawk::detail {

template <class Real>
struct Format;
template <>
struct Format<float> {
  using Bits = unsigned;
  static constexpr int fraction_bits = 23, bias = 127;
};
template <>
struct Format<double> {
  using Bits = unsigned long long;
  static constexpr int fraction_bits = 52, bias = 1023;
};
template <class Real>
using BitsOf = typename Format<Real>::Bits;

template <class To, class From>
HAWK_FUNCTION To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#if HAWK_ON_GPU && !defined(__clang__)
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

template <class Real>
HAWK_FUNCTION BitsOf<Real> bits_of(Real x) {
  return bit_cast<BitsOf<Real>>(x);
}

/// The exponent must be that of a normal number. Only its low bits count.
template <class Real>
HAWK_FUNCTION Real power_of_two(BitsOf<Real> exponent) {
  return bit_cast<Real>((exponent + Format<Real>::bias) << Format<Real>::fraction_bits);
}

template <class Real>
HAWK_FUNCTION Real infinity() {
  return power_of_two<Real>(Format<Real>::bias + 1);
}

/// Adding this to a much smaller number rounds it, and leaves the integer in the sum's low bits.
template <class Real>
constexpr Real rounder = static_cast<Real>(3ULL << (Format<Real>::fraction_bits - 1));

#if !HAWK_ON_GPU && (defined(__FMA__) || defined(__ARM_FEATURE_FMA))
constexpr bool has_fma = true;
#else
constexpr bool has_fma = false;
#endif

/// With `IsFused`, which only the host can have, it rounds once.
template <bool IsFused, class Real>
HAWK_FUNCTION Real multiply_add(Real a, Real b, Real c) {
#if !HAWK_ON_GPU
  if constexpr (IsFused && is_same<Real, float>) return __builtin_fmaf(a, b, c);
  if constexpr (IsFused && is_same<Real, double>) return __builtin_fma(a, b, c);
#endif
  return (a * b) + c;
}

/// The coefficients start with the constant one. They go in pairs, which halves the latency.
template <bool IsFused, class Real, class... Rest>
HAWK_FUNCTION Real polynomial(Real x, Real first, Real second, Rest... rest) {
  const Real pair = multiply_add<IsFused>(x, second, first);
  if constexpr (sizeof...(rest) == 0) {
    return pair;
  } else if constexpr (sizeof...(rest) == 1) {
    return multiply_add<IsFused>(x * x, rest..., pair);
  } else {
    return multiply_add<IsFused>(x * x, polynomial<IsFused>(x, rest...), pair);
  }
}

/// A number with twice a double's precision.
struct DoubleDouble {
  double high, low;
};

/// `a` must be zero, or not the smaller one.
HAWK_FUNCTION DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  return {sum, (a - sum) + b};
}

template <bool IsFused>
HAWK_FUNCTION DoubleDouble exact_product(double a, double b) {
  const double product = a * b;
  if constexpr (IsFused) return {product, multiply_add<true>(a, b, -product)};
  // This is Dekker's method, which splits each factor into halves whose products are exact.
  const double a_scaled = a * 0x1.0000002p27, a_high = a_scaled - (a_scaled - a),
               a_low = a - a_high;
  const double b_scaled = b * 0x1.0000002p27, b_high = b_scaled - (b_scaled - b),
               b_low = b - b_high;
  return {product, ((((a_high * b_high) - product) + (a_high * b_low)) + (a_low * b_high)) +
                       (a_low * b_low)};
}

}  // namespace hawk::detail
