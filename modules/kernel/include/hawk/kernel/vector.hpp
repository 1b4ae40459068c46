// Small vectors and matrices, which are values and have an array's layout.
#pragma once

#include "hawk/kernel/failure.hpp"

namespace hawk {

/// Numbers, as in `Vector<float, 3>{x, y, z}`. An index out of range fails the kernel.
template <class Item, int Length>
struct Vector {
  Item items[Length];

  HAWK_FUNCTION Item& operator[](long long index) {
    return items[detail::checked_index(index, Length)];
  }
  HAWK_FUNCTION const Item& operator[](long long index) const {
    return items[detail::checked_index(index, Length)];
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
constexpr int numbers_in = (Layout<Item>::rank > 0 ? Layout<Item>::rows : 1) *
                           (Layout<Item>::rank > 1 ? Layout<Item>::columns : 1);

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

/// It adds in order.
template <class Item, int Length>
HAWK_FUNCTION Item sum(const Vector<Item, Length>& all) {
  Item total = all.items[0];
  for (int i = 1; i < Length; ++i) total += all.items[i];
  return total;
}

/// The `Count` items from `Start` on, `Step` apart.
template <int Start, int Count, int Step = 1, class Item, int Length>
HAWK_FUNCTION Vector<Item, Count> slice(const Vector<Item, Length>& all) {
  constexpr int last = Start + ((Count - 1) * Step);
  static_assert(Start >= 0 && Start < Length && last >= 0 && last < Length,
                "the slice is out of range");
  Vector<Item, Count> part;
  for (int i = 0; i < Count; ++i) part.items[i] = all.items[Start + (i * Step)];
  return part;
}

template <class Item, int Rows, int Columns>
HAWK_FUNCTION Matrix<Item, Columns, Rows> transpose(const Matrix<Item, Rows, Columns>& matrix) {
  Matrix<Item, Columns, Rows> transposed;
  for (int row = 0; row < Rows; ++row) {
    for (int i = 0; i < Columns; ++i) transposed.items[i].items[row] = matrix.items[row].items[i];
  }
  return transposed;
}

}  // namespace hawk
