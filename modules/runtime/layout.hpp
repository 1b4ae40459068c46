// The shapes and strides of arguments. Argument's alternatives are part of the binary interface, so
// a StridedArray and Samples travel as Bytes, and are read back here.
#pragma once

#include "hawk/arguments.hpp"

namespace hawk::runtime {

using Lengths = std::span<const std::size_t>;

template <class Held>
const Held* held_in(const Argument& argument, DType::Kind kind) {
  const auto* value = std::get_if<Bytes>(&argument);
  if (!value || value->kind != kind || value->bytes.size() != sizeof(Held)) return nullptr;
  return reinterpret_cast<const Held*>(value->bytes.data());
}

inline const Samples* samples_in(const Argument& argument) {
  return held_in<Samples>(argument, DType::samples);
}

/// The array, whether it is strided or not. It is null for a value.
inline const Array* array_in(const Argument& argument) {
  if (const auto* array = std::get_if<Array>(&argument)) return array;
  const auto* strided = held_in<StridedArray>(argument, DType::strided_array);
  return strided ? &strided->array : nullptr;
}

/// The argument must be an array.
StridedArray with_strides(const Argument& argument);

/// The memory from the argument's lowest item to its highest, as an array of bytes.
Array extent_of(const Argument& argument);

/// The argument's items in row-major order, copied to the host.
std::string content_of(const Argument& argument);

Shape shape_of(Lengths lengths);

/// Widens `shape` by NumPy's rules for broadcasting. Returns false if the two do not fit.
bool broadcast(Shape& shape, Lengths other);

}  // namespace hawk::runtime
