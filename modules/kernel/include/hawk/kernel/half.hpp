// The 16-bit floats, as arrays hold them. They convert to float for arithmetic. The conversions use
// no instruction of a particular target, so all targets agree.
#pragma once

#include "hawk/kernel/floats.hpp"

namespace hawk {
namespace detail {

/// An inexact result gets an odd last bit, so that rounding it again gives what rounding once
/// would.
HAWK_FUNCTION float narrowed_to_odd(double x) {
  const auto near = static_cast<float>(x);
  const double back = near;
  const bool is_larger = x < 0 ? back < x : back > x;
  return bit_cast<float>((bits_of(near) - (is_larger ? 1 : 0)) | (back != x ? 1 : 0));
}

struct Binary16 {
  static HAWK_FUNCTION float decode(unsigned bits) {
    const unsigned size = bits & 0x7FFF;
    const unsigned normal = (size << 13) + (size >= 0x7C00 ? 0x70000000 : 0x38000000);
    const unsigned subnormal = bits_of(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    return bit_cast<float>((size < 0x400 ? subnormal : normal) | ((bits & 0x8000) << 16));
  }
  static HAWK_FUNCTION unsigned encode(float x) {
    const unsigned size = bits_of(x) & 0x7FFFFFFF;
    const unsigned normal = (size - 0x38000000 + 0xFFF + ((size >> 13) & 1)) >> 13;
    // Adding one half leaves a subnormal's rounded bits at the low end.
    const unsigned subnormal = bits_of(bit_cast<float>(size) + 0.5F) - bits_of(0.5F);
    const unsigned finite = size < 0x38800000 ? subnormal : normal;
    const unsigned special = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    return (size < 0x47800000 ? finite : special) | ((bits_of(x) >> 16) & 0x8000);
  }
};

struct Brain16 {
  static HAWK_FUNCTION float decode(unsigned bits) { return bit_cast<float>(bits << 16); }
  static HAWK_FUNCTION unsigned encode(float x) {
    const unsigned bits = bits_of(x);
    return (x != x ? bits | 0x400000 : bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  }
};

/// A conversion to it rounds to nearest, with ties to even.
template <class Encoding>
struct Float16 {
  Float16() = default;
  HAWK_FUNCTION Float16(float x) : bits(static_cast<unsigned short>(Encoding::encode(x))) {}
  template <class Number>
  HAWK_FUNCTION Float16(Number x) : Float16(narrowed_to_odd(static_cast<double>(x))) {}
  HAWK_FUNCTION operator float() const { return Encoding::decode(bits); }

  unsigned short bits;
};

}  // namespace detail

using Half = detail::Float16<detail::Binary16>;
using BFloat16 = detail::Float16<detail::Brain16>;

}  // namespace hawk
