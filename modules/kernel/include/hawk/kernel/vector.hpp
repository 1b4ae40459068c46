// Small vectors and matrices, which are values and have an array's layout.
#pragma once

#include "hawk/kernel/base.hpp"

namespace hawk {

/// Numbers, as in `Vector<float, 3>{x, y, z}`. An index out of range fails the kernel.
template <class Item, int Length>
struct Vector {
  Item items[Length];

  HAWK_FUNCTION Item& operator[](long long index) { return items[checked(index)]; }
  HAWK_FUNCTION const Item& operator[](long long index) const { return items[checked(index)]; }

 private:
  static HAWK_FUNCTION long long checked(long long index) {
    if (index < 0 || index >= Length) fail("an index is out of range");
    return index;
  }
};

/// A vector of rows.
template <class Item, int Rows, int Columns>
using Matrix = Vector<Vector<Item, Columns>, Rows>;

namespace detail {

template <class Item>
struct Layout {
  using Number = Item;
  static constexpr int rank = 0, rows = 0, columns = 0;
};
template <class Item, int Length>
struct Layout<Vector<Item, Length>> {
  using Number = typename Layout<Item>::Number;
  static constexpr int rank = Layout<Item>::rank + 1, rows = Length, columns = Layout<Item>::rows;
};
template <class Item>
using NumberIn = typename Layout<Item>::Number;

template <class Item>
HAWK_FUNCTION Item item(const Item& number, int) {
  return number;
}
template <class Item, int Length>
HAWK_FUNCTION const Item& item(const Vector<Item, Length>& vector, int index) {
  return vector.items[index];
}

}  // namespace detail

// Defines a function of two vectors, or of one and a number, by an expression in their items.
#define HAWK_DETAIL_ELEMENTWISE(function, expression)                           \
  HAWK_DETAIL_FOR_OPERANDS(function, expression, const Vector<Item, Length>& a, \
                           const Vector<Item, Length>& b)                       \
  HAWK_DETAIL_FOR_OPERANDS(function, expression, const Vector<Item, Length>& a, \
                           detail::NumberIn<Item> b)                            \
  HAWK_DETAIL_FOR_OPERANDS(function, expression, detail::NumberIn<Item> a,      \
                           const Vector<Item, Length>& b)
#define HAWK_DETAIL_FOR_OPERANDS(function, expression, ...)  \
  template <class Item, int Length>                          \
  HAWK_FUNCTION Vector<Item, Length> function(__VA_ARGS__) { \
    Vector<Item, Length> result;                             \
    for (int i = 0; i < Length; ++i) {                       \
      const auto& x = detail::item(a, i);                    \
      const auto& y = detail::item(b, i);                    \
      result.items[i] = (expression);                        \
    }                                                        \
    return result;                                           \
  }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HAWK_DETAIL_ARITHMETIC(sign)                                                               \
  HAWK_DETAIL_ELEMENTWISE(operator sign, x sign y)                                                 \
  template <class Item, int Length, class Other>                                                   \
  HAWK_FUNCTION Vector<Item, Length>& operator sign##=(Vector<Item, Length>& a, const Other & b) { \
    return a = a sign b;                                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

HAWK_DETAIL_ARITHMETIC(+)
HAWK_DETAIL_ARITHMETIC(-)
HAWK_DETAIL_ARITHMETIC(*)
HAWK_DETAIL_ARITHMETIC(/)

template <class Item, int Length>
HAWK_FUNCTION Vector<Item, Length> operator-(Vector<Item, Length> a) {
  for (Item& item : a.items) item = -item;
  return a;
}

}  // namespace hawk
