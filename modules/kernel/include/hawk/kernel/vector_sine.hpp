// The host's sin and cos, within 2 ulps.
//
// A huge angle, or one very near a multiple of pi / 2, is left to the C library. A compiler cannot
// vectorise such a fallback. So gcc is given functions of the x86-64 vector ABI, which take it only
// if a lane needs it.
#pragma once

#include "hawk/kernel/vector_math.hpp"

namespace hawk::detail::vector_math {

/// Returns sin(x + Quadrant * pi / 2), or NaN if the C library is needed.
template <unsigned Quadrant, class Real>
inline Real usual_sine(Real x) {
  const double wide = x,
               rounded = multiply_add<has_fma>(wide, 0x1.45f306dc9c883p-1, rounder<double>);
  const double k = rounded - rounder<double>;
  // The first two parts of pi / 2 are so short that their products are exact.
  const auto near =
      exact_sum(multiply_add<has_fma>(k, -0x1.921fb544p0, wide), k * -0x1.0b4611a6p-34);
  const auto r =
      static_cast<Real>(near.high + multiply_add<has_fma>(k, -0x1.3198a2e037073p-69, near.low));
  const Real sine =
      sin_in_quadrant<has_fma>(r, static_cast<BitsOf<Real>>(bits_of(rounded)) + Quadrant);
  const bool is_usual =
      (magnitude(x) < Real(0x1p20)) & (magnitude(r) >= magnitude(x) * Real(0x1p-40));
  const Real usual = bit_cast<Real>(bits_of(sine) | (is_usual ? 0 : ~BitsOf<Real>()));
  return Quadrant == 0 && x == 0 ? x : usual;
}

template <unsigned Quadrant, class Real>
__attribute__((noinline, cold, const)) Real library_sine(Real x) {
  if constexpr (is_same<Real, float>) return Quadrant == 0 ? __builtin_sinf(x) : __builtin_cosf(x);
  return Quadrant == 0 ? __builtin_sin(x) : __builtin_cos(x);
}

template <unsigned Quadrant, class Real>
inline Real any_sine(Real x) {
  const Real usual = usual_sine<Quadrant>(x);
  return __builtin_isnan(usual) ? library_sine<Quadrant>(x) : usual;
}

#if defined(__x86_64__) && !defined(__clang__)

template <unsigned Quadrant, class Real, class Lanes>
__attribute__((always_inline)) inline Lanes sine_of_lanes(Lanes lanes) {
  constexpr int count = sizeof lanes / sizeof(Real);
  Real angles[count], sines[count];
  __builtin_memcpy(angles, &lanes, sizeof lanes);
  BitsOf<Real> unusual = 0;
#pragma GCC unroll 1
  for (int i = 0; i < count; ++i) {
    sines[i] = usual_sine<Quadrant>(angles[i]);
    unusual |= sines[i] != sines[i] ? ~BitsOf<Real>() : 0;
  }
  for (int i = 0; unusual && i < count; ++i) {
    if (sines[i] != sines[i]) sines[i] = library_sine<Quadrant>(angles[i]);
  }
  __builtin_memcpy(&lanes, sines, sizeof lanes);
  return lanes;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HAWK_DETAIL_LANES(Real, count) Real __attribute__((vector_size(sizeof(Real) * count)))
#define HAWK_DETAIL_VARIANT(name, Real, quadrant, isa, count)                                     \
  extern "C" __attribute__((visibility("hidden"), flatten)) inline HAWK_DETAIL_LANES(Real, count) \
      _ZGV##isa##N##count##v_hawk_##name(HAWK_DETAIL_LANES(Real, count) x) {                      \
    return sine_of_lanes<quadrant, Real>(x);                                                      \
  }
#define HAWK_DETAIL_KEEP(name, Real, quadrant, isa, count) \
  __attribute__((used)) static auto* const kept_##isa = _ZGV##isa##N##count##v_hawk_##name;

#if defined(__AVX512F__)
#define HAWK_DETAIL_ISAS(each, name, Real, quadrant, small, medium, large)   \
  each(name, Real, quadrant, b, small) each(name, Real, quadrant, c, medium) \
      each(name, Real, quadrant, d, medium) each(name, Real, quadrant, e, large)
#elif defined(__AVX__)
#define HAWK_DETAIL_ISAS(each, name, Real, quadrant, small, medium, large)   \
  each(name, Real, quadrant, b, small) each(name, Real, quadrant, c, medium) \
      each(name, Real, quadrant, d, medium)
#else
#define HAWK_DETAIL_ISAS(each, name, Real, quadrant, small, medium, large) \
  each(name, Real, quadrant, b, small)
#endif

// gcc would make the variants by itself if it saw the function's body, so that has another name in
// C++. The template makes it keep them all, but only in a source that calls the function.
#define HAWK_DETAIL_SINE(function, name, Real, quadrant, ...)                                     \
  extern "C" __attribute__((simd("notinbranch"), const, nothrow,                                  \
                            visibility("hidden"))) Real hawk_##name(Real);                        \
  __attribute__((visibility("hidden"))) inline Real scalar_##name(Real x) __asm__("hawk_" #name); \
  inline Real scalar_##name(Real x) {                                                             \
    return any_sine<quadrant>(x);                                                                 \
  }                                                                                               \
  HAWK_DETAIL_ISAS(HAWK_DETAIL_VARIANT, name, Real, quadrant, __VA_ARGS__)                        \
  template <class = void>                                                                         \
  Real function(Real x) {                                                                         \
    __attribute__((used)) static auto* const kept = scalar_##name;                                \
    HAWK_DETAIL_ISAS(HAWK_DETAIL_KEEP, name, Real, quadrant, __VA_ARGS__)                         \
    return hawk_##name(x);                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

HAWK_DETAIL_SINE(sin, sinf, float, 0, 4, 8, 16)
HAWK_DETAIL_SINE(sin, sin, double, 0, 2, 4, 8)
HAWK_DETAIL_SINE(cos, cosf, float, 1, 4, 8, 16)
HAWK_DETAIL_SINE(cos, cos, double, 1, 2, 4, 8)

#else

template <class = void, class Real>
Real sin(Real x) {
  return any_sine<0>(x);
}
template <class = void, class Real>
Real cos(Real x) {
  return any_sine<1>(x);
}

#endif

}  // namespace hawk::detail::vector_math
