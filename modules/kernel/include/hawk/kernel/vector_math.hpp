// The host's exp, log, tanh, erf and pow, within 2 ulps, in a form that a compiler can vectorise.
//
// A vector library would not do. gcc vectorises no call that stands under an `if`, and each
// kernel's binary would have to carry the library or find it wherever it is shipped.
#pragma once

#include "hawk/kernel/elementary.hpp"

namespace hawk::detail::vector_math {

template <class Real>
constexpr Real by_type(double for_float, double for_double) {
  return static_cast<Real>(is_same<Real, float> ? for_float : for_double);
}

/// NaN stays NaN.
template <class Real>
inline Real clamped(Real x, Real least, Real most) {
  x = least > x ? least : x;
  return most < x ? most : x;
}

template <class Real>
inline Real magnitude(Real x) {
  return bit_cast<Real>(bits_of(x) & ~bits_of(Real(-0.0)));
}

template <class Real>
inline Real with_sign_of(Real size, Real sign) {
  return bit_cast<Real>(bits_of(size) | (bits_of(sign) & bits_of(Real(-0.0))));
}

template <class Real>
inline Real exp(Real x) {
  const auto reduced =
      reduce_for_exp<has_fma>(clamped(x, by_type<Real>(-104, -746), by_type<Real>(89, 710)));
  return scaled(exp_near_zero<has_fma>(reduced), reduced.exponent);
}

template <class Real>
inline LogArgument<Real> reduce_any_for_log(Real x) {
  const bool is_subnormal = x < by_type<Real>(0x1p-126, 0x1p-1022);
  const auto reduced = reduce_for_log(is_subnormal ? x * Real(0x1p54) : x);
  return {reduced.fraction, is_subnormal ? reduced.exponent - 54 : reduced.exponent};
}

template <class Real>
inline Real log(Real x) {
  if (x > 0 && x < infinity<Real>()) return log_of<has_fma>(reduce_any_for_log(x));
  if (x == 0) return -infinity<Real>();
  return x > 0 ? x : static_cast<Real>(__builtin_nan(""));
}

template <class Real>
inline Real tanh(Real x) {
  const Real a = magnitude(x), z = a * a;
  if (a < Real(0.75))
    return with_sign_of(multiply_add<has_fma>(a * z, tanh_rest<has_fma>(z), a), x);
  const Real growth = exp_in_range<has_fma>(2 * (20 < a ? 20 : a));
  return with_sign_of(1 - (2 / (growth + 1)), x);
}

template <class Real>
inline Real erf(Real x) {
  constexpr Real saturated = by_type<Real>(4, 6);
  const Real a = saturated < magnitude(x) ? saturated : magnitude(x);
  if (a < 1) return with_sign_of(multiply_add<has_fma>(a, erf_rest<has_fma>(a * a), a), x);
  return with_sign_of(
      1 - exp_in_range<has_fma>(multiply_add<has_fma>(-a, a, erfc_exponent<has_fma>(a - 1))), x);
}

/// `x` is positive and finite. A double has all the precision that a float's power needs.
inline float positive_power(float x, float y) {
  const auto [f, exponent] = reduce_for_log<double>(x);
  const double s = f / (2 + f), z = s * s;
  const double log = (exponent * 0x1.62e42fefa39efp-1) +
                     (s * multiply_add<has_fma>(z, log_rest_for_float<has_fma>(z), 2.0));
  const auto reduced = reduce_for_exp<has_fma>(clamped(y * log, -200.0, 200.0));
  const double r = reduced.high + reduced.low;
  return static_cast<float>(multiply_add<has_fma>(r * r, exp_rest_for_float<has_fma>(r), 1 + r) *
                            power_of_two<double>(reduced.exponent));
}

/// An error in the logarithm grows up to 700 times in the power, so it is worked out to 64 bits.
inline DoubleDouble precise_log(double x) {
  const auto [f, exponent] = reduce_any_for_log(x);
  const auto divisor = exact_sum(2, f);
  const double inverse = 1 / divisor.high, s = f * inverse;
  const auto back = exact_product<has_fma>(s, divisor.high);
  const double s_low = (((f - back.high) - back.low) - (s * divisor.low)) * inverse;

  constexpr DoubleDouble two_thirds{0x1.5555555555555p-1, 0x1.5555555555555p-55};
  const auto square = exact_product<has_fma>(s, s), cube = exact_product<has_fma>(s, square.high);
  const auto third = exact_product<has_fma>(cube.high, two_thirds.high);
  const double z = square.high, cube_low = cube.low + (s * square.low);
  const double small = third.low + (cube_low * two_thirds.high) + (cube.high * two_thirds.low) +
                       (2 * s_low * (1 + z + (z * z))) + (exponent * ln2_low<double>);
  const double far = cube.high * z * log_far_rest<has_fma>(z);

  const auto first = exact_sum(exponent * ln2_high<double>, 2 * s);
  const auto second = exact_sum(first.high, third.high);
  return exact_sum(second.high, (first.low + second.low + small) + far);
}

/// The last addition makes nearly all of the error, so a power that a double can hold is exact.
inline double positive_power(double x, double y) {
  const auto log = precise_log(x);
  const auto product = exact_product<has_fma>(y, log.high);
  const double high = clamped(product.high, -746.0, 710.0);
  const double low = high == product.high ? product.low + (y * log.low) : 0;
  const auto reduced = reduce_for_exp<has_fma>(high);
  const auto r = exact_sum(reduced.high, reduced.low + low), lead = exact_sum(1, r.high);
  const double rest = multiply_add<has_fma>(r.high * r.high, exp_rest<has_fma>(r.high),
                                            lead.low + (r.low * lead.high));
  return scaled(lead.high + rest, reduced.exponent);
}

template <class Real>
inline bool is_whole(Real size) {
  constexpr Real least_without_fraction = by_type<Real>(0x1p23, 0x1p52);
  return (size >= least_without_fraction) |
         ((size + least_without_fraction) - least_without_fraction == size);
}

template <class Real>
inline Real any_power(Real x, Real y) {
  const Real base = magnitude(x), nan = static_cast<Real>(__builtin_nan(""));
  // Any larger exponent gives what this one does.
  Real power = positive_power(base, clamped(y, Real(-0x1p70), Real(0x1p70)));
  // Early returns and short circuits would make more branches than gcc 14 vectorises.
  const bool is_ordinary = (base > 0) & (base < infinity<Real>()),
             is_integer = is_whole(magnitude(y));
  const bool is_odd = is_integer & !is_whole(magnitude(y) / 2);
  const Real extreme = (base == 0 ? y : -y) < 0 ? infinity<Real>() : 0;
  power = is_ordinary ? power : extreme;
  const bool has_nan = __builtin_isunordered(base, y),
             is_complex = is_ordinary & (x < 0) & !is_integer;
  power = (has_nan | is_complex) ? nan : power;
  power = is_odd ? with_sign_of(power, x) : power;
  return ((x == 1) | (y == 0)) ? 1 : power;
}

inline float library_power(float x, float y) {
  return __builtin_powf(x, y);
}
inline double library_power(double x, double y) {
  return __builtin_pow(x, y);
}

inline float root_of(float x) {
  return __builtin_sqrtf(x);
}
inline double root_of(double x) {
  return __builtin_sqrt(x);
}

template <class Real>
__attribute__((always_inline)) inline Real pow(Real x, Real y) {
  if (__builtin_constant_p(y)) {
    // Unlike sqrt, pow ignores the sign of a zero and of an infinity.
    const Real radicand = x == -infinity<Real>() ? -x : x + 0;
    if (y == 2) return x * x;
    if (y == 3) return x * x * x;
    if (y == -1) return 1 / x;
    if (y == Real(0.5)) return root_of(radicand);
    if (y == Real(-0.5)) return 1 / root_of(radicand);
    if (y == Real(1.5)) return radicand * root_of(radicand);
  }
  // Without fused multiply-adds, the C library's is the faster.
  return has_fma ? any_power(x, y) : library_power(x, y);
}

}  // namespace hawk::detail::vector_math
