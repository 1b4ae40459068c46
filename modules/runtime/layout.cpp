#include "modules/runtime/layout.hpp"

#include <algorithm>
#include <cstring>

#include "modules/runtime/driver.hpp"

namespace hawk::runtime {

StridedArray with_strides(const Argument& argument) {
  if (const auto* strided = held_in<StridedArray>(argument, DType::strided_array)) return *strided;
  StridedArray dense{std::get<Array>(argument)};
  const Lengths lengths = dense.array.shape.lengths();
  std::size_t step = 1;
  for (auto axis = lengths.size(); axis-- > 0; step *= lengths[axis]) dense.strides.at(axis) = step;
  return dense;
}

Array extent_of(const Argument& argument) {
  if (const auto* dense = std::get_if<Array>(&argument)) {
    return Array::of(static_cast<char*>(dense->data), dense->bytes(), dense->device);
  }
  const auto [array, strides] = with_strides(argument);
  const Lengths lengths = array.shape.lengths();
  if (array.shape.count() == 0) return Array::of(static_cast<char*>(array.data), 0, array.device);
  std::ptrdiff_t lowest = 0, highest = 0;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const auto span = strides.at(axis) * static_cast<std::ptrdiff_t>(lengths[axis] - 1);
    (span < 0 ? lowest : highest) += span * array.dtype.bytes;
  }
  return Array::of(static_cast<char*>(array.data) + lowest, highest - lowest + array.dtype.bytes,
                   array.device);
}

std::string content_of(const Argument& argument) {
  const Array extent = extent_of(argument);
  std::string memory(extent.bytes(), '\0');
  copy(extent, Array::of(memory.data(), memory.size()));
  if (std::holds_alternative<Array>(argument)) return memory;

  const auto [array, strides] = with_strides(argument);
  const Lengths lengths = array.shape.lengths();
  const char* origin =
      memory.data() + (static_cast<char*>(array.data) - static_cast<char*>(extent.data));
  const std::ptrdiff_t size = array.dtype.bytes;
  std::string items(array.bytes(), '\0');
  for (std::size_t i = 0, count = array.shape.count(); i < count; ++i) {
    std::ptrdiff_t offset = 0;
    for (auto axis = lengths.size(), rest = i; axis-- > 0; rest /= lengths[axis]) {
      offset += static_cast<std::ptrdiff_t>(rest % lengths[axis]) * strides.at(axis);
    }
    std::memcpy(&items[i * size], origin + (offset * size), size);
  }
  return items;
}

Shape shape_of(Lengths lengths) {
  Shape shape;
  for (const auto length : lengths) shape.push_back(length);
  return shape;
}

bool broadcast(Shape& shape, Lengths other) {
  const Lengths own = shape.lengths();
  if (std::ranges::equal(own, other)) return true;
  Shape widened;
  for (auto left = std::max(own.size(), other.size()); left > 0; --left) {
    const auto one = left > own.size() ? 1 : own[own.size() - left];
    const auto another = left > other.size() ? 1 : other[other.size() - left];
    if (one != another && one != 1 && another != 1) return false;
    widened.push_back(one == 1 ? another : one);
  }
  shape = widened;
  return true;
}

}  // namespace hawk::runtime
