// The steps of exp, log, sin and cos that need no special cases. They use only IEEE 754's basic
// operations, so without `IsFused` they give the same bits on every target.
#pragma once

#include "hawk/kernel/polynomials.hpp"

namespace hawk::detail {

/// The high part is so short that its product with any exponent is exact.
template <class Real>
constexpr Real ln2_high = is_same<Real, float> ? Real(0x1.62e4p-1) : Real(0x1.62e42fefa38p-1);
template <class Real>
constexpr Real ln2_low = is_same<Real, float> ? Real(0x1.7f7d1cp-20) : Real(0x1.ef35793c7673p-45);

/// A number as `high + low + exponent * log(2)`.
template <class Real>
struct ExpArgument {
  Real high, low;
  BitsOf<Real> exponent;
};

template <bool IsFused, class Real>
HAWK_FUNCTION ExpArgument<Real> reduce_for_exp(Real x) {
  const Real rounded = multiply_add<IsFused>(x, Real(0x1.71547652b82fep0), rounder<Real>);
  const Real k = rounded - rounder<Real>;
  return {multiply_add<IsFused>(k, -ln2_high<Real>, x), k * -ln2_low<Real>,
          bits_of(rounded) - bits_of(rounder<Real>)};
}

/// Returns exp(high + low).
template <bool IsFused, class Real>
HAWK_FUNCTION Real exp_near_zero(const ExpArgument<Real>& x) {
  const Real r = x.high + x.low;
  return 1 + multiply_add<IsFused>(r * r, exp_rest<IsFused>(r), r);
}

/// The result must be a normal number.
template <bool IsFused, class Real>
HAWK_FUNCTION Real exp_in_range(Real x) {
  const auto reduced = reduce_for_exp<IsFused>(x);
  return exp_near_zero<IsFused>(reduced) * power_of_two<Real>(reduced.exponent);
}

/// Two factors are needed to reach the subnormals and infinity.
template <class Real>
HAWK_FUNCTION Real scaled(Real x, BitsOf<Real> exponent) {
  const auto half = exponent >> 1;
  return x * power_of_two<Real>(half) * power_of_two<Real>(exponent - half);
}

/// A number as `(1 + fraction) * 2^exponent`, where `1 + fraction` is within a factor of sqrt(2)
/// of 1.
template <class Real>
struct LogArgument {
  Real fraction, exponent;
};

/// `x` must be positive and normal.
template <class Real>
HAWK_FUNCTION LogArgument<Real> reduce_for_log(Real x) {
  constexpr int shift = Format<Real>::fraction_bits;
  const auto least = bits_of(Real(0x1.6a09e667f3bcdp-1));
  const auto biased = (bits_of(x) + (bits_of(Real(1)) - least)) >> shift;
  // Older CPUs cannot convert a vector of 64-bit integers to floats.
  const Real exponent =
      bit_cast<Real>(bits_of(rounder<Real>) + biased) - (rounder<Real> + Format<Real>::bias);
  return {bit_cast<Real>(bits_of(x) - ((biased - Format<Real>::bias) << shift)) - 1, exponent};
}

/// log(1 + f) is 2 atanh(s) for s = f / (2 + f). The large terms are added last.
template <bool IsFused, class Real>
HAWK_FUNCTION Real log_of(const LogArgument<Real>& x) {
  const Real f = x.fraction, s = f / (2 + f), z = s * s, half_square = f * f / 2;
  const Real rest = multiply_add<IsFused>(z, log_rest<IsFused>(z), half_square);
  const Real small = multiply_add<IsFused>(s, rest, x.exponent * ln2_low<Real>);
  return multiply_add<IsFused>(x.exponent, ln2_high<Real>, f - (half_square - small));
}

/// Returns sin(r + quadrant * pi / 2), where r is at most pi / 4 in size.
template <bool IsFused, class Real>
HAWK_FUNCTION Real sin_in_quadrant(Real r, BitsOf<Real> quadrant) {
  const Real z = r * r;
  const Real sine = multiply_add<IsFused>(r * z, sin_rest<IsFused>(z), r);
  const Real cosine = 1 + multiply_add<IsFused>(z * z, cos_rest<IsFused>(z), z / -2);
  const auto is_odd = 0 - (quadrant & 1), sign = (quadrant & 2) << ((8 * sizeof r) - 2);
  return bit_cast<Real>(((bits_of(cosine) & is_odd) | (bits_of(sine) & ~is_odd)) ^ sign);
}

}  // namespace hawk::detail
