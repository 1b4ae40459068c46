#include "modules/runtime/numbers.hpp"

#include <cstring>
#include <limits>

namespace hawk {

std::string to_string(const Device& device) {
  if (device.target == Device::host) return "host";
  return (device.target == Device::cuda ? "cuda:" : "hip:") + std::to_string(device.index);
}

std::string to_string(const DType& dtype) {
  if (dtype.kind == DType::boolean) return "bool";
  if (dtype.kind == DType::pointer) return "a pointer";
  if (dtype.kind == DType::bfloat) return "bfloat16";
  if (dtype.kind == DType::float8_e4m3) return "float8_e4m3";
  if (dtype.kind == DType::float8_e5m2) return "float8_e5m2";
  if (dtype.kind == DType::complex) return "complex" + std::to_string(dtype.bytes * 8);
  if (dtype.kind == DType::other)
    return "an unknown type of " + std::to_string(dtype.bytes) + " bytes";
  const char* stem = dtype.kind == DType::floating  ? "float"
                     : dtype.kind == DType::integer ? "int"
                                                    : "uint";
  return stem + std::to_string(dtype.bytes * 8);
}

namespace runtime {

bool convert(const void* from, const DType& from_type, void* to, const DType& to_type) {
  long double exact = 0;  // A long double holds every 64-bit integer exactly.
  const bool is_number = visit_dtype(from_type, [&](auto value) {
    std::memcpy(&value, from, sizeof value);
    exact = value;
  });
  bool fits = false;
  visit_dtype(to_type, [&]<class T>(T value) {
    using Limits = std::numeric_limits<T>;
    fits = !Limits::is_integer ||
           (from_type.kind != DType::floating && exact >= Limits::min() && exact <= Limits::max());
    if (fits) value = static_cast<T>(exact);
    std::memcpy(to, &value, sizeof value);
  });
  return is_number && fits;
}

std::string to_string(std::span<const std::size_t> lengths) {
  std::string text;
  for (const auto length : lengths) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + (lengths.size() == 1 ? ",)" : ")");
}

}  // namespace runtime
}  // namespace hawk
