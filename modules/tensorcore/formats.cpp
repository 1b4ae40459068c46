#include "modules/tensorcore/formats.hpp"

#include <bit>
#include <limits>

#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

struct Names {
  const char *own, *numpy;
};

constexpr auto format_names = std::to_array<Names>({
    {"fp32", "float32"},
    {"tf32", "tfloat32"},
    {"bf16", "bfloat16"},
    {"fp16", "float16"},
    {"e4m3", "float8_e4m3fn"},
    {"e5m2", "float8_e5m2"},
    {"e4m3fnuz", "float8_e4m3fnuz"},
    {"e5m2fnuz", "float8_e5m2fnuz"},
});

std::uint64_t drop_bits(std::uint64_t number, int count, Rounding rounding) {
  if (count <= 0) return number << -count;
  if (count >= 64) return 0;
  const std::uint64_t kept = number >> count, dropped = number - (kept << count);
  const std::uint64_t half = std::uint64_t{1} << (count - 1);
  return kept + (rounding == Rounding::rne && (dropped > half || (dropped == half && kept % 2)));
}

Term decode_double(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t one = std::uint64_t{1} << 52, fraction = bits & (one - 1);
  const int field = static_cast<int>((bits >> 52) & 0x7ff);
  const bool negative = bits >> 63;
  if (field == 0x7ff)
    return {.negative = negative, .kind = fraction ? Term::Kind::nan : Term::Kind::infinite};
  if (field == 0) return {fraction, -1022, 52, negative};
  return {one + fraction, field - 1023, 52, negative};
}

}  // namespace

std::string_view to_string(Format format) {
  return format_names.at(static_cast<std::size_t>(format)).own;
}

Format parse_format(std::string_view name) {
  const auto text = lower(trim(name));
  Strings known;
  for (const auto& [own, numpy] : format_names) {
    if (text == own || text == numpy) return static_cast<Format>(known.size());
    known.emplace_back(own);
  }
  throw Error(ErrorKind::usage, "unknown format " + quote(name) + "; did you mean " +
                                    quote(nearest(text, known)) + "? There are " +
                                    join(known, ", "));
}

std::size_t size_of(Format format) {
  return layout_of(format).bits / 8;
}

std::uint32_t encode(Format format, const Term& term, int kept_bits, Rounding rounding) {
  const Layout& layout = layout_of(format);
  if (term.kind == Term::Kind::nan) return layout.nan();
  std::uint64_t word = term.kind == Term::Kind::infinite ? layout.beyond() : 0;
  if (term.significand != 0) {
    const int unit = term.exponent - term.point;
    const int leading = static_cast<int>(std::bit_width(term.significand)) - 1 + unit;
    const int exponent = std::max(leading, layout.min_exponent());
    const auto kept = drop_bits(term.significand, exponent - kept_bits - unit, rounding);
    // The leading one adds itself to the exponent's field, which settles subnormals and carries.
    const std::uint64_t field = exponent - layout.min_exponent();
    word = ((field << layout.fraction_bits) + (kept << (layout.fraction_bits - kept_bits)))
           << layout.padding();
  }
  if (word >= layout.beyond()) word = layout.beyond();
  if (word == 0 && layout.specials == Specials::sign_nan) return 0;
  return static_cast<std::uint32_t>(word) | (term.negative ? layout.sign() : 0);
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

double to_double(Format format, std::uint32_t word) {
  const Term term = decode(format, word);
  if (term.kind == Term::Kind::nan) return std::numeric_limits<double>::quiet_NaN();
  const double size =
      term.kind == Term::Kind::infinite
          ? std::numeric_limits<double>::infinity()
          : static_cast<double>(term.significand) * power_of_two(term.exponent - term.point);
  return term.negative ? -size : size;
}

std::uint32_t to_word(Format format, double value) {
  return encode(format, decode_double(value), layout_of(format).fraction_bits, Rounding::rne);
}

std::string to_hex(Format format, std::uint32_t word) {
  std::string text;
  for (int shift = layout_of(format).bits - 4; shift >= 0; shift -= 4)
    text += "0123456789abcdef"[(word >> shift) & 15];
  return text;
}

}  // namespace hawk::tensorcore
