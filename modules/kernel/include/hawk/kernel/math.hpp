// The functions of <cmath> for float and double, and for each item of a vector, under one name on
// every target.
#pragma once

#include "hawk/kernel/vector.hpp"

#if HAWK_ON_GPU
#define HAWK_DETAIL_LIBM(name) ::name
#else
#define HAWK_DETAIL_LIBM(name) __builtin_##name
#endif

// The setting `host_math`. -ffast-math would undo the steps that make hawk's functions exact.
#define HAWK_DETAIL_MATH_libm 1
#define HAWK_DETAIL_JOIN(a, b) a##b
#define HAWK_DETAIL_MATH(choice) HAWK_DETAIL_JOIN(HAWK_DETAIL_MATH_, choice)
#if HAWK_ON_GPU || HAWK_DETAIL_MATH(HAWK_HOST_MATH) || defined(__FAST_MATH__) || \
    defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#define HAWK_DETAIL_VECTORISED(name, suffix) HAWK_DETAIL_LIBM(name##suffix)
#else
#include "hawk/kernel/vector_sine.hpp"
#define HAWK_DETAIL_VECTORISED(name, suffix) detail::vector_math::name
#endif
#define HAWK_DETAIL_PLAIN(name, suffix) HAWK_DETAIL_LIBM(name##suffix)

#define HAWK_DETAIL_UNARY(name, way)      \
  HAWK_FUNCTION float name(float x) {     \
    return HAWK_DETAIL_##way(name, f)(x); \
  }                                       \
  HAWK_FUNCTION double name(double x) {   \
    return HAWK_DETAIL_##way(name, )(x);  \
  }                                       \
  HAWK_DETAIL_EACH(name)
#define HAWK_DETAIL_EACH(name)                                        \
  template <class Item, int Length>                                   \
  HAWK_FUNCTION Vector<Item, Length> name(Vector<Item, Length> all) { \
    for (Item & item : all.items) item = name(item);                  \
    return all;                                                       \
  }
// As templates, these cost a source nothing unless it calls them.
#define HAWK_DETAIL_ANGLE(name)                \
  template <class = void>                      \
  HAWK_FUNCTION float name(float x) {          \
    return HAWK_DETAIL_VECTORISED(name, f)(x); \
  }                                            \
  template <class = void>                      \
  HAWK_FUNCTION double name(double x) {        \
    return HAWK_DETAIL_VECTORISED(name, )(x);  \
  }                                            \
  HAWK_DETAIL_EACH(name)
#define HAWK_DETAIL_BINARY(name, way)             \
  HAWK_FUNCTION float name(float x, float y) {    \
    return HAWK_DETAIL_##way(name, f)(x, y);      \
  }                                               \
  HAWK_FUNCTION double name(double x, double y) { \
    return HAWK_DETAIL_##way(name, )(x, y);       \
  }                                               \
  HAWK_DETAIL_ELEMENTWISE(name, name(x, y))

namespace hawk {

HAWK_DETAIL_UNARY(acos, PLAIN)
HAWK_DETAIL_UNARY(acosh, PLAIN)
HAWK_DETAIL_UNARY(asin, PLAIN)
HAWK_DETAIL_UNARY(asinh, PLAIN)
HAWK_DETAIL_UNARY(atan, PLAIN)
HAWK_DETAIL_UNARY(atanh, PLAIN)
HAWK_DETAIL_UNARY(cbrt, PLAIN)
HAWK_DETAIL_UNARY(ceil, PLAIN)
HAWK_DETAIL_ANGLE(cos)
HAWK_DETAIL_UNARY(cosh, PLAIN)
HAWK_DETAIL_UNARY(erf, VECTORISED)
HAWK_DETAIL_UNARY(erfc, PLAIN)
HAWK_DETAIL_UNARY(exp, VECTORISED)
HAWK_DETAIL_UNARY(exp2, PLAIN)
HAWK_DETAIL_UNARY(expm1, PLAIN)
HAWK_DETAIL_UNARY(fabs, PLAIN)
HAWK_DETAIL_UNARY(floor, PLAIN)
HAWK_DETAIL_UNARY(lgamma, PLAIN)
HAWK_DETAIL_UNARY(log, VECTORISED)
HAWK_DETAIL_UNARY(log10, PLAIN)
HAWK_DETAIL_UNARY(log1p, PLAIN)
HAWK_DETAIL_UNARY(log2, PLAIN)
HAWK_DETAIL_UNARY(rint, PLAIN)
HAWK_DETAIL_ANGLE(sin)
HAWK_DETAIL_UNARY(sinh, PLAIN)
HAWK_DETAIL_UNARY(sqrt, PLAIN)
HAWK_DETAIL_UNARY(tan, PLAIN)
HAWK_DETAIL_UNARY(tanh, VECTORISED)
HAWK_DETAIL_UNARY(tgamma, PLAIN)
HAWK_DETAIL_UNARY(trunc, PLAIN)
HAWK_DETAIL_BINARY(atan2, PLAIN)
HAWK_DETAIL_BINARY(copysign, PLAIN)
HAWK_DETAIL_BINARY(fmod, PLAIN)
HAWK_DETAIL_BINARY(hypot, PLAIN)
HAWK_DETAIL_BINARY(pow, VECTORISED)
HAWK_DETAIL_BINARY(remainder, PLAIN)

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

/// The least of a vector's numbers.
template <class Item, int Length>
HAWK_FUNCTION Item min(const Vector<Item, Length>& all) {
  Item least = all.items[0];
  for (const Item& item : all.items) least = hawk::min(least, item);
  return least;
}
template <class Item, int Length>
HAWK_FUNCTION Item max(const Vector<Item, Length>& all) {
  Item greatest = all.items[0];
  for (const Item& item : all.items) greatest = hawk::max(greatest, item);
  return greatest;
}

}  // namespace hawk
