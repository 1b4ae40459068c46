#include "modules/tune/floats.hpp"

#include <cstring>

#include "hawk/tensorcore.hpp"
#include "modules/runtime/numbers.hpp"

namespace hawk::tuning {
namespace {

// The types that C++ lacks.
std::optional<tensorcore::Format> narrow_format(const DType& type) {
  using enum tensorcore::Format;
  if (type.kind == DType::float8_e4m3) return e4m3;
  if (type.kind == DType::float8_e5m2) return e5m2;
  if (type == DType{DType::bfloat, 2}) return bf16;
  return type == DType{DType::floating, 2} ? std::optional(fp16) : std::nullopt;
}

}  // namespace

std::optional<DType> float_type_of(const DType& dtype) {
  if (dtype.kind == DType::complex) return DType{DType::floating, dtype.bytes / 2};
  return dtype.kind == DType::floating || narrow_format(dtype) ? std::optional(dtype)
                                                               : std::nullopt;
}

long double read_number(const DType& type, std::string_view bytes, std::size_t index) {
  const char* from = &bytes[index * type.bytes];
  if (const auto format = narrow_format(type)) {
    std::uint32_t word = 0;
    std::memcpy(&word, from, type.bytes);
    return tensorcore::to_double(*format, word);
  }
  long double value = 0;
  if (type == DType::of<long double>()) std::memcpy(&value, from, sizeof value);
  runtime::visit_dtype(type, [&](auto number) {
    std::memcpy(&number, from, sizeof number);
    value = number;
  });
  return value;
}

void write_number(const DType& type, char* bytes, std::size_t index, long double value) {
  char* to = bytes + (index * type.bytes);
  if (const auto format = narrow_format(type)) {
    const auto word = tensorcore::to_word(*format, static_cast<double>(value));
    std::memcpy(to, &word, type.bytes);
  }
  if (type == DType::of<long double>()) std::memcpy(to, &value, sizeof value);
  runtime::visit_dtype(type, [&]<class T>(T number) {
    number = static_cast<T>(value);
    std::memcpy(to, &number, sizeof number);
  });
}

}  // namespace hawk::tuning
