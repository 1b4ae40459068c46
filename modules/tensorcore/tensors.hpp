// Shapes, strides and the words of a Tensor.
#pragma once

#include <cstring>

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

using Shape = std::vector<std::size_t>;
using Strides = std::vector<std::ptrdiff_t>;

/// How many pieces of this length it takes to cover the total.
constexpr std::size_t pieces(std::size_t total, std::size_t each) {
  return (total + each - 1) / each;
}

/// Words need not be aligned.
template <class Word>
std::uint32_t load_word(const std::byte* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

inline std::uint32_t load_word(const std::byte* at, std::size_t bytes) {
  if (bytes == 1) return load_word<std::uint8_t>(at);
  return bytes == 2 ? load_word<std::uint16_t>(at) : load_word<std::uint32_t>(at);
}

/// A new array in C order, whose words are yet to be set.
class NewTensor {
 public:
  /// Throws an input error if the array would be too large.
  NewTensor(Format format, Shape shape);

  void set(std::size_t position, std::uint32_t word) const {
    std::byte* at = data_ + position * bytes_;
    // With a constant size, the copy is one instruction.
    bytes_ == 4 ? std::memcpy(at, &word, 4) : std::memcpy(at, &word, bytes_ == 2 ? 2 : 1);
  }
  std::byte* data() const { return data_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
  std::size_t bytes_;
  std::byte* data_ = nullptr;
};

/// A new array of these words.
Tensor make_tensor(Format format, Shape shape, std::span<const std::uint32_t> words);
/// The array's own strides, or those of C order.
Strides strides_of(const Tensor& array);
/// Returns the byte offset of the word at `position`, which is counted in C order.
std::ptrdiff_t offset_of(std::size_t position, std::span<const std::size_t> shape,
                         std::span<const std::ptrdiff_t> strides);
/// The index that a position in C order has.
Shape index_of(std::size_t position, const Shape& shape);
/// Formats the shape as a Python tuple, such as "(2, 3)".
std::string shape_text(const Shape& shape);
/// Throws a usage error if the array lacks its data or some strides.
void check_tensor(const std::string& name, const Tensor& array);
/// Throws a usage error unless the array broadcasts to the result's shape.
void check_broadcast(const std::string& name, const Tensor& array, const Shape& result);
/// The strides for `rank` dimensions, with 0 where the array lacks one or has a length of 1.
Strides broadcast_strides(const Tensor& array, std::size_t rank);

// These give views where they can.

Tensor broadcast_to(Tensor array, const Shape& shape);
/// Keeps a range of the axis that is `back` from the end, where 1 is the last.
Tensor sliced(Tensor array, std::size_t back, std::size_t start, std::size_t count);
/// Adds an axis of length 1, which is then `back` from the end.
Tensor with_axis(Tensor array, std::size_t back);
/// All dimensions but the last become the rows.
Tensor as_matrix(const Tensor& array);

/// Calls `visit` with each word's address, in C order.
void for_each_word(const Tensor& array, const auto& visit) {
  const Strides strides = strides_of(array);
  const std::size_t size = array.size(), length = array.shape.empty() ? 1 : array.shape.back();
  const std::ptrdiff_t step = strides.empty() ? 0 : strides.back();
  for (std::size_t position = 0; position < size; position += length) {
    const std::byte* row =
        static_cast<const std::byte*>(array.data) + offset_of(position, array.shape, strides);
    for (std::size_t i = 0; i < length; ++i) visit(row + static_cast<std::ptrdiff_t>(i) * step);
  }
}

/// A copy in C order.
Tensor contiguous(const Tensor& array);
/// A copy in another format, with each value rounded to the nearest.
Tensor convert(const Tensor& array, Format format);

}  // namespace hawk::tensorcore
