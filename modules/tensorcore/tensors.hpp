// Shapes, strides and the words of a Tensor.
#pragma once

#include <cstring>

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

using Shape = std::vector<std::size_t>;
using Strides = std::vector<std::ptrdiff_t>;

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
/// A copy in another format, with each value rounded to the nearest.
Tensor convert(const Tensor& array, Format format);

}  // namespace hawk::tensorcore
