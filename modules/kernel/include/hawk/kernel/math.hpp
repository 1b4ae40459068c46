// The functions of <cmath> for float and double, under one name on every target.
#pragma once

#include "hawk/kernel/base.hpp"

#if HAWK_ON_GPU
#define HAWK_DETAIL_LIBM(name) ::name
#else
#define HAWK_DETAIL_LIBM(name) __builtin_##name
#endif

#define HAWK_DETAIL_UNARY(name)          \
  HAWK_FUNCTION float name(float x) {    \
    return HAWK_DETAIL_LIBM(name##f)(x); \
  }                                      \
  HAWK_FUNCTION double name(double x) {  \
    return HAWK_DETAIL_LIBM(name)(x);    \
  }
#define HAWK_DETAIL_BINARY(name)                  \
  HAWK_FUNCTION float name(float x, float y) {    \
    return HAWK_DETAIL_LIBM(name##f)(x, y);       \
  }                                               \
  HAWK_FUNCTION double name(double x, double y) { \
    return HAWK_DETAIL_LIBM(name)(x, y);          \
  }

namespace hawk {

HAWK_DETAIL_UNARY(acos)
HAWK_DETAIL_UNARY(acosh)
HAWK_DETAIL_UNARY(asin)
HAWK_DETAIL_UNARY(asinh)
HAWK_DETAIL_UNARY(atan)
HAWK_DETAIL_UNARY(atanh)
HAWK_DETAIL_UNARY(cbrt)
HAWK_DETAIL_UNARY(ceil)
HAWK_DETAIL_UNARY(cos)
HAWK_DETAIL_UNARY(cosh)
HAWK_DETAIL_UNARY(erf)
HAWK_DETAIL_UNARY(erfc)
HAWK_DETAIL_UNARY(exp)
HAWK_DETAIL_UNARY(exp2)
HAWK_DETAIL_UNARY(expm1)
HAWK_DETAIL_UNARY(fabs)
HAWK_DETAIL_UNARY(floor)
HAWK_DETAIL_UNARY(lgamma)
HAWK_DETAIL_UNARY(log)
HAWK_DETAIL_UNARY(log10)
HAWK_DETAIL_UNARY(log1p)
HAWK_DETAIL_UNARY(log2)
HAWK_DETAIL_UNARY(rint)
HAWK_DETAIL_UNARY(sin)
HAWK_DETAIL_UNARY(sinh)
HAWK_DETAIL_UNARY(sqrt)
HAWK_DETAIL_UNARY(tan)
HAWK_DETAIL_UNARY(tanh)
HAWK_DETAIL_UNARY(tgamma)
HAWK_DETAIL_UNARY(trunc)
HAWK_DETAIL_BINARY(atan2)
HAWK_DETAIL_BINARY(copysign)
HAWK_DETAIL_BINARY(fmod)
HAWK_DETAIL_BINARY(hypot)
HAWK_DETAIL_BINARY(pow)
HAWK_DETAIL_BINARY(remainder)

HAWK_FUNCTION float fma(float x, float y, float z) {
  return HAWK_DETAIL_LIBM(fmaf)(x, y, z);
}
HAWK_FUNCTION double fma(double x, double y, double z) {
  return HAWK_DETAIL_LIBM(fma)(x, y, z);
}

// Not isnan and the like, which some C libraries make macros.
HAWK_FUNCTION bool is_nan(double x) {
  return x != x;
}
HAWK_FUNCTION bool is_finite(float x) {
  return fabs(x) <= 0x1.fffffep127F;
}
HAWK_FUNCTION bool is_finite(double x) {
  return fabs(x) <= 0x1.fffffffffffffp1023;
}
template <class Item>
HAWK_FUNCTION bool is_inf(Item x) {
  return !is_finite(x) && !is_nan(x);
}

/// As in Python: the first, unless the second is smaller.
template <class Item>
HAWK_FUNCTION Item min(Item a, Item b) {
  return b < a ? b : a;
}
/// The first, unless the second is larger.
template <class Item>
HAWK_FUNCTION Item max(Item a, Item b) {
  return b > a ? b : a;
}

}  // namespace hawk
