#include "modules/tensorcore/tensors.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "util/limits.hpp"

namespace hawk::tensorcore {

static_assert(std::endian::native == std::endian::little);

std::size_t Tensor::size() const {
  std::size_t count = 1;
  for (const auto length : shape) count *= length;
  return count;
}

std::uint32_t Tensor::word(std::size_t position) const {
  const std::size_t bytes = size_of(format);
  if (bytes > 4) throw Error(ErrorKind::usage, "an fp64 word has 64 bits; read it from the data");
  const auto* first = static_cast<const std::byte*>(data);
  if (strides.empty()) return load_word(first + position * bytes, bytes);
  return load_word(first + offset_of(position, shape, strides), bytes);
}

NewTensor::NewTensor(Format format, Shape shape)
    : tensor_{format, nullptr, std::move(shape)}, bytes_(size_of(format)) {
  auto total = static_cast<double>(bytes_);
  for (const auto length : tensor_.shape) total *= static_cast<double>(length);
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::input, "an array of shape " + shape_text(tensor_.shape) + why);
  };
  if (total > limits::array_bytes)
    refuse(" is over the limit of " + std::to_string(limits::array_bytes >> 30) + " GiB");
  // Not zeroed, so that each page is first touched by the thread that fills it.
  data_ = static_cast<std::byte*>(std::malloc(static_cast<std::size_t>(total) + 1));
  if (!data_) refuse(" does not fit in memory");
  tensor_.owner = std::shared_ptr<void>(data_, std::free);
  tensor_.data = data_;
}

Tensor make_tensor(Format format, Shape shape, std::span<const std::uint32_t> words) {
  const NewTensor made(format, std::move(shape));
  for (std::size_t i = 0; i < words.size(); ++i) made.set(i, words[i]);
  return made.tensor();
}

Strides strides_of(const Tensor& array) {
  if (!array.strides.empty()) return array.strides;
  Strides strides(array.shape.size());
  std::size_t stride = size_of(array.format);
  for (std::size_t axis = strides.size(); axis-- > 0; stride *= array.shape[axis])
    strides[axis] = static_cast<std::ptrdiff_t>(stride);
  return strides;
}

std::ptrdiff_t offset_of(std::size_t position, std::span<const std::size_t> shape,
                         std::span<const std::ptrdiff_t> strides) {
  std::ptrdiff_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    offset += static_cast<std::ptrdiff_t>(position % shape[axis]) * strides[axis];
  return offset;
}

Shape index_of(std::size_t position, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return index;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const auto length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

void check_tensor(const std::string& name, const Tensor& array) {
  if (!array.strides.empty() && array.strides.size() != array.shape.size())
    throw Error(ErrorKind::usage, name + " needs one stride for each dimension");
  if (!array.data && array.size() != 0) throw Error(ErrorKind::usage, name + " has no data");
}

void check_broadcast(const std::string& name, const Tensor& array, const Shape& result) {
  bool fits = array.shape.size() <= result.size();
  for (std::size_t back = 1; fits && back <= array.shape.size(); ++back) {
    const std::size_t length = array.shape[array.shape.size() - back];
    fits = length == 1 || length == result[result.size() - back];
  }
  if (fits) return;
  throw Error(ErrorKind::usage, name + " has shape " + shape_text(array.shape) +
                                    ", which does not broadcast to the result's " +
                                    shape_text(result));
}

Strides broadcast_strides(const Tensor& array, std::size_t rank) {
  Strides strides(rank);
  const auto own = strides_of(array);
  for (std::size_t axis = 0; axis < own.size() && array.size() != 0; ++axis)
    strides[rank - own.size() + axis] = array.shape[axis] == 1 ? 0 : own[axis];
  return strides;
}

Tensor broadcast_to(Tensor array, const Shape& shape) {
  array.strides = broadcast_strides(array, shape.size());
  array.shape = shape;
  return array;
}

Tensor sliced(Tensor array, std::size_t back, std::size_t start, std::size_t count) {
  const std::size_t axis = array.shape.size() - back;
  array.strides = strides_of(array);
  array.data = static_cast<const std::byte*>(array.data) +
               static_cast<std::ptrdiff_t>(start) * array.strides[axis];
  array.shape[axis] = count;
  return array;
}

Tensor with_axis(Tensor array, std::size_t back) {
  array.strides = strides_of(array);
  const auto axis = static_cast<std::ptrdiff_t>(array.shape.size() + 1 - back);
  array.shape.insert(array.shape.begin() + axis, 1);
  array.strides.insert(array.strides.begin() + axis, 0);
  return array;
}

Tensor as_matrix(const Tensor& array) {
  const Strides strides = strides_of(array);
  std::size_t rows = 1;
  std::ptrdiff_t step = 0;
  for (std::size_t axis = array.shape.size() - 1; axis-- > 0; rows *= array.shape[axis]) {
    if (array.shape[axis] == 1) continue;
    if (rows == 1) step = strides[axis];
    if (strides[axis] != step * static_cast<std::ptrdiff_t>(rows))
      return as_matrix(contiguous(array));
  }
  return {
      array.format, array.data, {rows, array.shape.back()}, {step, strides.back()}, array.owner};
}

Tensor contiguous(const Tensor& array) {
  const NewTensor made(array.format, array.shape);
  std::byte* to = made.data();
  for_each_word(array, [&, bytes = size_of(array.format)](const std::byte* from) {
    to = std::copy_n(from, bytes, to);
  });
  return made.tensor();
}

Tensor convert(const Tensor& array, Format format) {
  const NewTensor made(format, array.shape);
  std::size_t position = 0;
  for_each_word(array, [&, bytes = size_of(array.format)](const std::byte* from) {
    made.set(position++, to_word(format, to_double(array.format, load_word(from, bytes))));
  });
  return made.tensor();
}

}  // namespace hawk::tensorcore
