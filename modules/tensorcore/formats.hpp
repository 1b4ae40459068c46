// Converts words to exact numbers, and back.
#pragma once

#include <array>
#include <bit>

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// Which words of a format are not numbers.
enum class Specials {
  ieee,      ///< The largest exponent means infinity or NaN.
  top_nan,   ///< A word with all ones after the sign is NaN. There is no infinity.
  sign_nan,  ///< The word that would be minus zero is NaN. There is no infinity.
  none,      ///< Every word is a number.
};

/// The fields of a word.
struct Layout {
  int bits, exponent_bits, fraction_bits, bias;
  Specials specials;

  constexpr std::uint32_t sign() const { return 1U << (bits - 1); }
  /// The number of unused low bits.
  constexpr int padding() const { return bits - 1 - exponent_bits - fraction_bits; }
  constexpr int min_exponent() const { return 1 - bias; }
  /// The smallest magnitude, as a word, that is above every finite value.
  constexpr std::uint32_t beyond() const {
    if (specials == Specials::ieee) return sign() - (sign() >> exponent_bits);
    return specials == Specials::top_nan ? sign() - 1 : sign();
  }
  constexpr std::uint32_t nan() const {
    return specials == Specials::sign_nan ? sign() : sign() - 1;
  }
};

inline constexpr auto layouts = std::to_array<Layout>({
    {32, 8, 23, 127, Specials::ieee},
    {32, 8, 10, 127, Specials::ieee},
    {16, 8, 7, 127, Specials::ieee},
    {16, 5, 10, 15, Specials::ieee},
    {8, 4, 3, 7, Specials::top_nan},
    {8, 5, 2, 15, Specials::ieee},
    {8, 4, 3, 8, Specials::sign_nan},
    {8, 5, 2, 16, Specials::sign_nan},
    {6, 3, 2, 3, Specials::none},
    {6, 2, 3, 1, Specials::none},
    {4, 2, 1, 1, Specials::none},
    // Of the formats from here on, only ue4m3 is described by more than its bits.
    {8, 8, 0, 127, Specials::top_nan},
    {8, 4, 3, 7, Specials::top_nan},
    {8, 0, 7, 0, Specials::none},
    {8, 0, 7, 0, Specials::none},
    {32, 0, 31, 0, Specials::none},
    {64, 11, 52, 1023, Specials::ieee},
});

constexpr const Layout& layout_of(Format format) {
  return layouts[static_cast<std::size_t>(format)];
}

constexpr bool is_integer(Format format) {
  return format >= Format::int8 && format <= Format::int32;
}

constexpr bool is_scale(Format format) {
  return format == Format::ue8m0 || format == Format::ue4m3;
}

/// Whether one instruction can multiply operands of these formats, on a GPU that has both.
bool can_pair(Format a, Format b);

/// A number worth `significand * 2^(exponent - point)`, with a sign. It need not be normalised.
struct Term {
  enum class Kind : std::uint8_t { finite, infinite, nan };

  std::uint64_t significand = 0;
  int exponent = 0;
  int point = 0;
  bool negative = false;
  Kind kind = Kind::finite;
  bool has_nan_operand = false;  ///< For a product. It is unset for infinity times zero.

  bool is_zero() const { return kind == Kind::finite && significand == 0; }
};

/// For scales and integers. It throws for fp64.
Term decode_other(Format format, std::uint32_t word);
Term decode_double(double value);

/// A subnormal is not normalised: it keeps the minimum exponent and its leading zeros.
inline Term decode(Format format, std::uint32_t word) {
  if (format >= Format::ue8m0) return decode_other(format, word);
  const Layout& layout = layout_of(format);
  const bool negative = word & layout.sign();
  const std::uint32_t magnitude = (word & (layout.sign() - 1)) >> layout.padding();
  const std::uint32_t beyond = layout.beyond() >> layout.padding();
  if (layout.specials == Specials::sign_nan ? negative && magnitude == 0 : magnitude >= beyond) {
    const bool is_infinite = layout.specials == Specials::ieee && magnitude == beyond;
    return {.negative = negative, .kind = is_infinite ? Term::Kind::infinite : Term::Kind::nan};
  }
  const std::uint32_t one = 1U << layout.fraction_bits, fraction = magnitude & (one - 1);
  const int field = static_cast<int>(magnitude >> layout.fraction_bits);
  if (field == 0) return {fraction, layout.min_exponent(), layout.fraction_bits, negative};
  return {one + fraction, field - layout.bias, layout.fraction_bits, negative};
}

/// Rounds to `kept_bits` of fraction. Zero keeps its sign, and overflow is infinite under any
/// rounding.
std::uint32_t encode(Format format, const Term& term, int kept_bits, Rounding rounding);

inline std::uint32_t nearest_word(Format format, const Term& term) {
  return encode(format, term, layout_of(format).fraction_bits, Rounding::rne);
}

/// Returns 2^exponent. `exponent` must be from -1022 to 1023.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// A word in lower-case hex, with all its digits.
std::string to_hex(Format format, std::uint64_t word);
std::size_t hex_digits(Format format);

}  // namespace hawk::tensorcore
