// The floating-point numbers in an array of any type.
#pragma once

#include <optional>

#include "hawk/arguments.hpp"

namespace hawk::tuning {

/// The type of the floats that an item is made of: its own, or that of a complex number's parts.
/// Returns nullopt if it holds none.
std::optional<DType> float_type_of(const DType& dtype);
/// These take a real type, and an index in units of it.
long double read_number(const DType& type, std::string_view bytes, std::size_t index);
void write_number(const DType& type, char* bytes, std::size_t index, long double value);

}  // namespace hawk::tuning
