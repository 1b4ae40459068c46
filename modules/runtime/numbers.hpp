// Numbers whose type is known only at run time.
#pragma once

#include <optional>

#include "hawk/arguments.hpp"

namespace hawk::runtime {

/// Calls `action` with a zero of the dtype's C++ type. Returns false if there is no such type.
template <class Action>
bool visit_dtype(const DType& dtype, const Action& action) {
  const auto attempt = [&]<class... Types>(Types... zeros) {
    return ((dtype == DType::of<Types>() && (action(zeros), true)) || ...);
  };
  return attempt(0.0, 0.0F, std::int64_t{}, std::int32_t{}, std::int16_t{}, std::int8_t{},
                 std::uint64_t{}, std::uint32_t{}, std::uint16_t{}, std::uint8_t{}, false);
}

/// To a kernel's signature and to the tuner's keys, complex and 8-bit floats are structs.
inline DType as_in_signature(const DType& dtype) {
  const bool is_struct = dtype.kind == DType::complex || dtype.kind == DType::float8_e4m3 ||
                         dtype.kind == DType::float8_e5m2;
  return {is_struct ? DType::other : dtype.kind, dtype.bytes};
}

/// Converts a number to another type. Returns false if that would change the value by more than
/// floating-point rounding.
bool convert(const void* from, const DType& from_type, void* to, const DType& to_type);

/// Formats the lengths as a Python tuple.
std::string to_string(std::span<const std::size_t> lengths);

}  // namespace hawk::runtime
