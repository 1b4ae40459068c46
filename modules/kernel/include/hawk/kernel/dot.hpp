// Products of small vectors and matrices, in the precision that the setting `dot_precision` names.
// Operands are rounded with integer operations and summed in order, so all targets agree.
#pragma once

#include "hawk/kernel/floats.hpp"
#include "hawk/kernel/math.hpp"
#include "hawk/kernel/vector.hpp"

namespace hawk {
namespace detail {

enum class DotPrecision { tf32, tf32x3, ieee };

#ifdef HAWK_DOT_PRECISION
template <int... Dimensions>
constexpr DotPrecision precision_for = DotPrecision::HAWK_DOT_PRECISION;
#else
/// The default rounds only where a tensor core could serve.
template <int... Dimensions>
constexpr DotPrecision precision_for =
    ((Dimensions >= 16) && ...) ? DotPrecision::tf32 : DotPrecision::ieee;
#endif

/// To ten fraction bits, with ties away from zero, as NVIDIA's cvt.rna.tf32 does.
HAWK_FUNCTION float to_tf32(float x) {
  constexpr unsigned half = 0x1000, kept = 0xFFFFE000;
  return is_nan(x) ? x : bit_cast<float>((bits_of(x) + half) & kept);
}

/// Only float is rounded. Other types are multiplied as they are.
template <DotPrecision Precision, class Item, int Length>
HAWK_FUNCTION Item inner_product(const Vector<Item, Length>& a, const Vector<Item, Length>& b) {
  Item sum = 0;
  if constexpr (!is_same<Item, float> || Precision == DotPrecision::ieee) {
    for (int i = 0; i < Length; ++i) sum += a.items[i] * b.items[i];
  } else {
    float rest = 0;
    for (int i = 0; i < Length; ++i) {
      const float x = to_tf32(a.items[i]), y = to_tf32(b.items[i]);
      sum += x * y;
      rest += (to_tf32(a.items[i] - x) * y) + (x * to_tf32(b.items[i] - y));
    }
    // What is left of an infinity is NaN.
    if (Precision == DotPrecision::tf32x3 && is_finite(sum)) sum += rest;
  }
  return sum;
}

template <DotPrecision Precision, class Item, int Rows, int Length>
HAWK_FUNCTION Vector<Item, Rows> row_products(const Matrix<Item, Rows, Length>& a,
                                              const Vector<Item, Length>& b) {
  Vector<Item, Rows> result;
  for (int row = 0; row < Rows; ++row)
    result.items[row] = inner_product<Precision>(a.items[row], b);
  return result;
}

}  // namespace detail

template <class Item, int Length>
HAWK_FUNCTION Item dot(const Vector<Item, Length>& a, const Vector<Item, Length>& b) {
  return detail::inner_product<detail::precision_for<1>>(a, b);
}

template <class Item, int Rows, int Length>
HAWK_FUNCTION Vector<Item, Rows> dot(const Matrix<Item, Rows, Length>& a,
                                     const Vector<Item, Length>& b) {
  return detail::row_products<detail::precision_for<1>>(a, b);
}

template <class Item, int Length, int Columns>
HAWK_FUNCTION Vector<Item, Columns> dot(const Vector<Item, Length>& a,
                                        const Matrix<Item, Length, Columns>& b) {
  return dot(transpose(b), a);
}

template <class Item, int Rows, int Length, int Columns>
HAWK_FUNCTION Matrix<Item, Rows, Columns> dot(const Matrix<Item, Rows, Length>& a,
                                              const Matrix<Item, Length, Columns>& b) {
  constexpr auto precision = detail::precision_for<Rows, Length, Columns>;
  const auto columns = transpose(b);
  Matrix<Item, Rows, Columns> result;
  for (int row = 0; row < Rows; ++row)
    result.items[row] = detail::row_products<precision>(columns, a.items[row]);
  return result;
}

// Two square matrices would also fit the product of two vectors.
template <class Item, int Length>
HAWK_FUNCTION Matrix<Item, Length, Length> dot(const Matrix<Item, Length, Length>& a,
                                               const Matrix<Item, Length, Length>& b) {
  return dot<Item, Length, Length, Length>(a, b);
}

}  // namespace hawk
