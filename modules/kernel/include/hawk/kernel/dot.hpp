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
template <class T, int N>
HAWK_FUNCTION T dot(const Vector<T, N>& a, const Vector<T, N>& b) {
  using detail::DotPrecision, detail::to_tf32;
  T sum = 0;
  if constexpr (!detail::is_same<T, float> || detail::dot_precision == DotPrecision::ieee) {
    for (int i = 0; i < N; ++i) sum += a.items[i] * b.items[i];
  } else {
    float rest = 0;
    for (int i = 0; i < N; ++i) {
      const float x = to_tf32(a.items[i]), y = to_tf32(b.items[i]);
      sum += x * y;
      rest += (to_tf32(a.items[i] - x) * y) + (x * to_tf32(b.items[i] - y));
    }
    // What is left of an infinity is NaN.
    if (detail::dot_precision == DotPrecision::tf32x3 && is_finite(sum)) sum += rest;
  }
  return sum;
}

template <class T, int Rows, int N>
HAWK_FUNCTION Vector<T, Rows> dot(const Matrix<T, Rows, N>& a, const Vector<T, N>& b) {
  Vector<T, Rows> result;
  for (int row = 0; row < Rows; ++row) result.items[row] = dot(a.items[row], b);
  return result;
}

template <class T, int N, int Columns>
HAWK_FUNCTION Vector<T, Columns> dot(const Vector<T, N>& a, const Matrix<T, N, Columns>& b) {
  Matrix<T, Columns, N> transposed;
  for (int row = 0; row < N; ++row) {
    for (int i = 0; i < Columns; ++i) transposed.items[i].items[row] = b.items[row].items[i];
  }
  return dot(transposed, a);
}

template <class T, int Rows, int N, int Columns>
HAWK_FUNCTION Matrix<T, Rows, Columns> dot(const Matrix<T, Rows, N>& a,
                                           const Matrix<T, N, Columns>& b) {
  Matrix<T, Rows, Columns> result;
  for (int row = 0; row < Rows; ++row) result.items[row] = dot(a.items[row], b);
  return result;
}

// Two square matrices would also fit the product of two vectors.
template <class T, int N>
HAWK_FUNCTION Matrix<T, N, N> dot(const Matrix<T, N, N>& a, const Matrix<T, N, N>& b) {
  return dot<T, N, N, N>(a, b);
}

}  // namespace hawk
