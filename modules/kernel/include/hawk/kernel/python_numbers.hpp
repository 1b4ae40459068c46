// Arithmetic with Python's meaning, for the code that @hawk.kernel generates. Integers have 64
// bits, and where Python's would grow past that, or it would raise, the kernel fails.
#pragma once

#include "hawk/kernel/math.hpp"
#include "hawk/kernel/vector.hpp"

// A GPU's fmod and pow are long, and a copy at each use makes a compile several times as slow.
#if HAWK_ON_GPU
#define HAWK_DETAIL_OUTLINED __device__ __attribute__((noinline))
#else
#define HAWK_DETAIL_OUTLINED inline
#endif

namespace hawk::python {

using Int = long long;
using Bits = unsigned long long;

/// As a default argument, it is the caller's line. Python turns that into a line of its own.
struct Line {
#if HAWK_ON_GPU
  static constexpr int number = 0;
#else
  Line(int line = __builtin_LINE()) : number(line) {}
  int number;
#endif
};

HAWK_FUNCTION void require(bool is_met, const char* reason, Line line) {
  if (!is_met) detail::raise({reason, line.number});
}

HAWK_FUNCTION Int checked(bool has_overflowed, Int result, Line line = {}) {
  require(!has_overflowed, "an integer does not fit 64 bits", line);
  return result;
}

#if HAWK_ON_GPU && !defined(__clang__)
HAWK_FUNCTION Int add(Int a, Int b, Line = {}) {
  const auto sum = static_cast<Int>(static_cast<Bits>(a) + static_cast<Bits>(b));
  return checked(((a ^ sum) & (b ^ sum)) < 0, sum);
}
HAWK_FUNCTION Int subtract(Int a, Int b, Line = {}) {
  const auto difference = static_cast<Int>(static_cast<Bits>(a) - static_cast<Bits>(b));
  return checked(((a ^ b) & (a ^ difference)) < 0, difference);
}
HAWK_FUNCTION Int multiply(Int a, Int b, Line = {}) {
  const auto product = static_cast<Int>(static_cast<Bits>(a) * static_cast<Bits>(b));
  return checked(__mul64hi(a, b) != product >> 63, product);
}
HAWK_FUNCTION double infinity() {
  return __longlong_as_double(0x7FF0000000000000);
}
HAWK_FUNCTION double not_a_number() {
  return __longlong_as_double(0x7FF8000000000000);
}
#else
#define HAWK_DETAIL_CHECKED(name, builtin)               \
  HAWK_FUNCTION Int name(Int a, Int b, Line line = {}) { \
    Int result = 0;                                      \
    const bool has_overflowed = builtin(a, b, &result);  \
    return checked(has_overflowed, result, line);        \
  }
HAWK_DETAIL_CHECKED(add, __builtin_add_overflow)
HAWK_DETAIL_CHECKED(subtract, __builtin_sub_overflow)
HAWK_DETAIL_CHECKED(multiply, __builtin_mul_overflow)
HAWK_FUNCTION double infinity() {
  return __builtin_inf();
}
HAWK_FUNCTION double not_a_number() {
  return __builtin_nan("");
}
#endif

HAWK_FUNCTION Int absolute(Int a, Line line = {}) {
  return a < 0 ? subtract(0, a, line) : a;
}

HAWK_FUNCTION Int modulo(Int a, Int b, Line line = {}) {
  require(b != 0, "an integer is divided by zero", line);
  const Int rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

HAWK_FUNCTION Int floor_divide(Int a, Int b, Line line = {}) {
  require(b != 0, "an integer is divided by zero", line);
  if (b == -1) return subtract(0, a, line);
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

HAWK_FUNCTION Int power(Int base, Int exponent, Line line = {}) {
  require(exponent >= 0, "an integer has a negative exponent; make the base a float", line);
  Int result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2) result = multiply(result, base, line);
    if (exponent > 1) base = multiply(base, base, line);
  }
  return result;
}

HAWK_FUNCTION Int shift_right(Int a, Int count, Line line = {}) {
  require(count >= 0, "a shift count is negative", line);
  return a >> hawk::min<Int>(count, 63);
}

HAWK_FUNCTION Int shift_left(Int a, Int count, Line line = {}) {
  require(count >= 0, "a shift count is negative", line);
  const Int shifted = count > 63 ? 0 : static_cast<Int>(static_cast<Bits>(a) << count);
  return checked(shift_right(shifted, count) != a, shifted, line);
}

/// The sign is the divisor's.
template <class Real>
HAWK_DETAIL_OUTLINED Real modulo(Real a, Real b) {
  const Real rest = hawk::fmod(a, b);
  if (rest == 0) return hawk::copysign(Real(0), b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// From the exact remainder, since a / b can round up to a whole number: 1 // 0.1 is 9.
template <class Real>
HAWK_DETAIL_OUTLINED Real floor_divide(Real a, Real b) {
  if (b == 0) return a / b;
  const Real rest = hawk::fmod(a, b);
  const Real near = ((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (near == 0) return hawk::copysign(Real(0), a / b);
  const Real below = hawk::floor(near);
  return near - below > Real(0.5) ? below + 1 : below;
}

template <class Real>
HAWK_DETAIL_OUTLINED Real any_power(Real a, Real b) {
  return hawk::pow(a, b);
}

template <class Real>
HAWK_FUNCTION Real power(Real a, Real b) {
  return b == 2 ? a * a : any_power(a, b);
}

HAWK_DETAIL_ELEMENTWISE(modulo, modulo(x, y))
HAWK_DETAIL_ELEMENTWISE(floor_divide, floor_divide(x, y))
HAWK_DETAIL_ELEMENTWISE(power, power(x, y))

/// For a float that has no fraction.
HAWK_FUNCTION Int to_int(double whole, Line line = {}) {
  require(whole >= -0x1p63 && whole < 0x1p63, "a float is NaN or too large for an integer", line);
  return static_cast<Int>(whole);
}

/// Several results of a helper.
template <class First, class... Rest>
struct Tuple {
  First first;
  Tuple<Rest...> rest;
};
template <class Last>
struct Tuple<Last> {
  Last first;
};

template <class To, class From, int Length>
HAWK_FUNCTION Vector<To, Length> each_as(const Vector<From, Length>& from) {
  Vector<To, Length> result;
  for (int i = 0; i < Length; ++i) result.items[i] = static_cast<To>(from.items[i]);
  return result;
}

/// A negative index counts from the end.
HAWK_FUNCTION Int index(Int given, Int length, const char* subject = nullptr, Line line = {}) {
  if (__builtin_expect(detail::is_within(given, length), 1)) return given;
  if (given < -length || given >= length) detail::refuse_index(given, length, subject, line.number);
  return given + length;
}

/// The next value of a range, or `stop` once there is none.
HAWK_FUNCTION Int advance(Int value, Int stop, Int step) {
  const auto size = [&](Bits bits) { return step > 0 ? bits : 0 - bits; };
  const bool has_room = size(static_cast<Bits>(stop) - value) > size(step);
  return has_room ? value + step : stop;
}

HAWK_FUNCTION bool is_before(Int value, Int stop, Int step, Line line = {}) {
  require(step != 0, "the step of a range is zero", line);
  return step > 0 ? value < stop : value > stop;
}

}  // namespace hawk::python
