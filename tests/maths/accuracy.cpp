// Measures hawk's host functions against the C library's in a higher precision. It is built as a
// kernel is, by tests/python/test_vector_math.py.
#include <hawk/kernel.hpp>

#include <cmath>
#include <limits>

namespace {

template <class Real>
struct Wider {
  using Type = double;
};
template <>
struct Wider<double> {
  using Type = long double;
};

// A wrong NaN, infinity or sign of zero is an infinite error.
template <class Real, class Exact>
double ulps(Real ours, Exact exact) {
  using Limits = std::numeric_limits<Real>;
  const auto rounded = static_cast<Real>(exact);
  if (std::isnan(exact) || std::isnan(ours))
    return std::isnan(exact) == std::isnan(ours) ? 0 : INFINITY;
  if (std::signbit(ours) != std::signbit(exact)) return INFINITY;
  if (std::isinf(rounded) || exact == 0) return ours == rounded ? 0 : INFINITY;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::scalbn(std::fabs(ours - exact), Limits::digits - 1 - exponent));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FUNCTION(name, ...)                                                                     \
  HAWK_KERNEL(name, Real x, [[maybe_unused]] Real y, hawk::Mutable<Real> ours) {                \
    ours = hawk::name(__VA_ARGS__);                                                             \
  }                                                                                             \
  HAWK_KERNEL(name##_error, Real given_x, Real given_y, Real ours, hawk::Mutable<Real> error) { \
    [[maybe_unused]] const typename Wider<Real>::Type x = given_x, y = given_y;                 \
    error = ulps(ours, std::name(__VA_ARGS__));                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

FUNCTION(exp, x)
FUNCTION(log, x)
FUNCTION(sin, x)
FUNCTION(cos, x)
FUNCTION(tanh, x)
FUNCTION(erf, x)
FUNCTION(pow, x, y)
