// Checks a portable kernel's arguments, and lays them out as hawk/kernel/arguments.hpp says.
#pragma once

#include "modules/runtime/signature.hpp"

namespace hawk::runtime {

struct Packed {
  /// Throws a usage error that names the parameter.
  Packed(const Signature& signature, std::span<const Argument> given, const Device& device);

  std::span<const Argument> arguments;  ///< There is one for each of the signature's parameters.
  std::size_t samples = 0;
  alignas(8) std::array<char, most_argument_bytes> bytes;
};

/// How many of the arrays, counted from the first, have the dtypes that the signature wants.
std::size_t fit_of(const Signature& signature, std::span<const Argument> arguments);

/// Returns why no kernel on the device can take the array, worded as the end of a sentence. Returns
/// an empty string if the array is usable.
std::string why_unusable(const Array& array, const Device& device, bool may_be_strided = false);

}  // namespace hawk::runtime
