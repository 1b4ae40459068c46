// What a kernel is called with.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <variant>

#include "hawk/error.hpp"

namespace hawk {

/// The host, or a GPU by its vendor's numbering.
struct Device {
  enum Target : std::uint8_t { host, cuda, hip };
  Target target = host;
  int index = 0;

  bool operator==(const Device&) const = default;
};

/// Such as "host" or "cuda:0".
std::string to_string(const Device& device);

/// The type of a number.
struct DType {
  enum Kind : char {
    floating = 'f',
    bfloat = 'h',
    integer = 'i',
    unsigned_integer = 'u',
    boolean = 'b',
    pointer = 'p',
    other = 'x',
    complex = 'c',
    float8_e4m3 = '4',
    float8_e5m2 = '5',
    strided_array = 's',  ///< Only Bytes have this kind and the next.
    samples = 'n'
  };
  Kind kind = other;
  std::uint32_t bytes = 0;

  template <class T>
  static constexpr DType of() {
    if (std::is_same_v<T, bool>) return {boolean, 1};
    if (std::is_integral_v<T>) return {std::is_signed_v<T> ? integer : unsigned_integer, sizeof(T)};
    if (std::is_pointer_v<T> || std::is_null_pointer_v<T>) return {pointer, sizeof(void*)};
    if constexpr (requires(const T& number) {
                    requires std::floating_point<decltype(number.imag())>;
                  }) {
      return {complex, sizeof(T)};
    }
    return {std::is_floating_point_v<T> ? floating : other, sizeof(T)};
  }
  bool operator==(const DType&) const = default;
};

/// Returns NumPy's name for the type, such as "float32".
std::string to_string(const DType& dtype);

/// The lengths of up to eight dimensions.
class Shape {
 public:
  Shape(std::initializer_list<std::size_t> lengths = {}) {
    for (const auto length : lengths) push_back(length);
  }

  void push_back(std::size_t length) {
    if (rank_ == lengths_.size()) throw Error(ErrorKind::usage, "an array has over 8 dimensions");
    lengths_[rank_++] = length;
  }
  std::span<const std::size_t> lengths() const { return {lengths_.data(), rank_}; }
  /// Returns the product of the lengths.
  std::size_t count() const {
    std::size_t product = 1;
    for (const auto length : lengths()) product *= length;
    return product;
  }
  bool operator==(const Shape&) const = default;

 private:
  std::array<std::size_t, 8> lengths_{};
  std::size_t rank_ = 0;
};

/// A view of memory that the caller owns, in row-major order.
struct Array {
  void* data = nullptr;
  DType dtype{};
  Shape shape{};
  Device device{};
  bool is_read_only = false;
  bool is_contiguous = true;  ///< One that is not can be passed only as a StridedArray.

  /// Makes an array of `count` items. If an item is a std::array, each level of its nesting adds a
  /// dimension to the shape.
  template <class T>
  static Array of(T* items, std::size_t count, Device device = {}) {
    Array array{
        const_cast<std::remove_const_t<T>*>(items), {}, {count}, device, std::is_const_v<T>};
    array.describe(items);
    return array;
  }
  std::size_t bytes() const { return shape.count() * dtype.bytes; }

 private:
  template <class T>
  void describe(const T*) {
    dtype = DType::of<T>();
  }
  template <class T, std::size_t N>
  void describe(const std::array<T, N>*) {
    shape.push_back(N);
    describe(static_cast<const T*>(nullptr));
  }
};

/// An input of a portable kernel, with a step for each dimension. The steps count items, and may be
/// zero or negative. `array.data` is the item whose indices are all 0.
struct StridedArray {
  Array array;
  std::array<std::ptrdiff_t, 8> strides{};
};

/// The shape of a portable kernel's samples, where no array gives it. It follows the other
/// arguments.
struct Samples {
  Shape shape;
};

/// A number, a pointer or a struct, to be passed by value.
struct Bytes {
  std::string bytes;
  DType::Kind kind = DType::other;
  bool is_typed = true;  ///< False for Python's numbers, which only a portable kernel can take.
  Shape shape{};         ///< The shape, if the value is a sequence of Python numbers.
};

/// An array, which is not copied, or a value, which is.
struct Argument : std::variant<Array, Bytes> {
  Argument(const Array& array) : variant(array) {}
  Argument(Bytes value) : variant(std::move(value)) {}
  Argument(StridedArray strided) : Argument(Bytes{{}, DType::strided_array}) {
    strided.array.is_contiguous = false;
    std::get<Bytes>(*this).bytes.assign(reinterpret_cast<const char*>(&strided), sizeof strided);
  }
  Argument(const Samples& samples)
      : variant(Bytes{{reinterpret_cast<const char*>(&samples), sizeof samples}, DType::samples}) {}
  /// Host memory, such as a std::vector or a std::span.
  template <std::ranges::contiguous_range Range>
  Argument(Range&& range)
      : variant(Array::of(std::ranges::data(range), std::ranges::size(range))) {}
  template <class T>
    requires(std::is_trivially_copyable_v<T> && !std::ranges::contiguous_range<T>)
  Argument(const T& value)
      : variant(Bytes{{reinterpret_cast<const char*>(&value), DType::of<T>().bytes},
                      DType::of<T>().kind}) {}
};

}  // namespace hawk
