// Small vectors and matrices, which are values and have an array's layout.
#pragma once

#include "hawk/kernel/base.hpp"

namespace hawk {

/// N numbers, as in `Vector<float, 3>{x, y, z}`. An index out of range fails the kernel.
template <class T, int N>
struct Vector {
  T items[N];

  HAWK_FUNCTION T& operator[](long long index) { return items[checked(index)]; }
  HAWK_FUNCTION const T& operator[](long long index) const { return items[checked(index)]; }

 private:
  static HAWK_FUNCTION long long checked(long long index) {
    if (index < 0 || index >= N) fail("an index is out of range");
    return index;
  }
};

/// A vector of rows.
template <class T, int Rows, int Columns>
using Matrix = Vector<Vector<T, Columns>, Rows>;

namespace detail {

template <class T>
struct Layout {
  using Number = T;
  static constexpr int rank = 0, rows = 0, columns = 0;
};
template <class T, int N>
struct Layout<Vector<T, N>> {
  using Number = typename Layout<T>::Number;
  static constexpr int rank = Layout<T>::rank + 1, rows = N, columns = Layout<T>::rows;
};
template <class T>
using NumberIn = typename Layout<T>::Number;

template <class T>
HAWK_FUNCTION const T& item(const T& number, int) {
  return number;
}
template <class T, int N>
HAWK_FUNCTION const T& item(const Vector<T, N>& vector, int index) {
  return vector.items[index];
}

}  // namespace detail

// Defines a function of two vectors, or of one and a number, by an expression in their items.
#define HAWK_DETAIL_ELEMENTWISE(function, expression)                                          \
  HAWK_DETAIL_FOR_OPERANDS(function, expression, const Vector<T, N>& a, const Vector<T, N>& b) \
  HAWK_DETAIL_FOR_OPERANDS(function, expression, const Vector<T, N>& a, detail::NumberIn<T> b) \
  HAWK_DETAIL_FOR_OPERANDS(function, expression, detail::NumberIn<T> a, const Vector<T, N>& b)
#define HAWK_DETAIL_FOR_OPERANDS(function, expression, ...) \
  template <class T, int N>                                 \
  HAWK_FUNCTION Vector<T, N> function(__VA_ARGS__) {        \
    Vector<T, N> result;                                    \
    for (int i = 0; i < N; ++i) {                           \
      const auto& x = detail::item(a, i);                   \
      const auto& y = detail::item(b, i);                   \
      result.items[i] = (expression);                       \
    }                                                       \
    return result;                                          \
  }
#define HAWK_DETAIL_ARITHMETIC(sign)                                               \
  HAWK_DETAIL_ELEMENTWISE(operator sign, x sign y)                                 \
  template <class T, int N, class Other>                                           \
  HAWK_FUNCTION Vector<T, N>& operator sign##=(Vector<T, N>& a, const Other & b) { \
    return a = a sign b;                                                           \
  }

HAWK_DETAIL_ARITHMETIC(+)
HAWK_DETAIL_ARITHMETIC(-)
HAWK_DETAIL_ARITHMETIC(*)
HAWK_DETAIL_ARITHMETIC(/)

template <class T, int N>
HAWK_FUNCTION Vector<T, N> operator-(Vector<T, N> a) {
  for (T& item : a.items) item = -item;
  return a;
}

}  // namespace hawk
