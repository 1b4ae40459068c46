// Products of small vectors and matrices, in the precision that the setting `dot_precision` names.
// Operands are rounded with integer operations and summed in order, so all targets agree.
#pragma once

#include "hawk/kernel/math.hpp"
#include "hawk/kernel/vector.hpp"

#ifndef HAWK_DOT_PRECISION
#define HAWK_DOT_PRECISION tf32
#endif

namespace hawk {
namespace detail {

enum class DotPrecision { tf32, tf32x3, ieee };
constexpr DotPrecision dot_precision = DotPrecision::HAWK_DOT_PRECISION;

/// To ten fraction bits, with ties away from zero, as NVIDIA's cvt.rna.tf32 does.
HAWK_FUNCTION float to_tf32(float x) {
  constexpr unsigned half = 0x1000, kept = 0xFFFFE000;
#if HAWK_ON_GPU
  const float rounded = __uint_as_float((__float_as_uint(x) + half) & kept);
#else
  unsigned bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  bits = (bits + half) & kept;
  float rounded = 0;
  __builtin_memcpy(&rounded, &bits, sizeof x);
#endif
  return is_nan(x) ? x : rounded;
}

}  // namespace detail

/// Only float is rounded. Other types are multiplied as they are.
template <class Item, int Length>
HAWK_FUNCTION Item dot(const Vector<Item, Length>& a, const Vector<Item, Length>& b) {
  using detail::DotPrecision, detail::to_tf32;
  Item sum = 0;
  if constexpr (!detail::is_same<Item, float> || detail::dot_precision == DotPrecision::ieee) {
    for (int i = 0; i < Length; ++i) sum += a.items[i] * b.items[i];
  } else {
    float rest = 0;
    for (int i = 0; i < Length; ++i) {
      const float x = to_tf32(a.items[i]), y = to_tf32(b.items[i]);
      sum += x * y;
      rest += (to_tf32(a.items[i] - x) * y) + (x * to_tf32(b.items[i] - y));
    }
    // What is left of an infinity is NaN.
    if (detail::dot_precision == DotPrecision::tf32x3 && is_finite(sum)) sum += rest;
  }
  return sum;
}

template <class Item, int Rows, int Length>
HAWK_FUNCTION Vector<Item, Rows> dot(const Matrix<Item, Rows, Length>& a,
                                     const Vector<Item, Length>& b) {
  Vector<Item, Rows> result;
  for (int row = 0; row < Rows; ++row) result.items[row] = dot(a.items[row], b);
  return result;
}

template <class Item, int Length, int Columns>
HAWK_FUNCTION Vector<Item, Columns> dot(const Vector<Item, Length>& a,
                                        const Matrix<Item, Length, Columns>& b) {
  Matrix<Item, Columns, Length> transposed;
  for (int row = 0; row < Length; ++row) {
    for (int i = 0; i < Columns; ++i) transposed.items[i].items[row] = b.items[row].items[i];
  }
  return dot(transposed, a);
}

template <class Item, int Rows, int Length, int Columns>
HAWK_FUNCTION Matrix<Item, Rows, Columns> dot(const Matrix<Item, Rows, Length>& a,
                                              const Matrix<Item, Length, Columns>& b) {
  Matrix<Item, Rows, Columns> result;
  for (int row = 0; row < Rows; ++row) result.items[row] = dot(a.items[row], b);
  return result;
}

// Two square matrices would also fit the product of two vectors.
template <class Item, int Length>
HAWK_FUNCTION Matrix<Item, Length, Length> dot(const Matrix<Item, Length, Length>& a,
                                               const Matrix<Item, Length, Length>& b) {
  return dot<Item, Length, Length, Length>(a, b);
}

}  // namespace hawk
