#include "modules/tensorcore/tensors.hpp"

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

Tensor convert(const Tensor& array, Format format) {
  const NewTensor made(format, array.shape);
  for (std::size_t i = 0, count = array.size(); i < count; ++i)
    made.set(i, to_word(format, to_double(array.format, array.word(i))));
  return made.tensor();
}

}  // namespace hawk::tensorcore
