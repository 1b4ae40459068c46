#include "modules/tensorcore/formats.hpp"

#include <algorithm>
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
    {"e3m2", "float6_e3m2fn"},
    {"e2m3", "float6_e2m3fn"},
    {"e2m1", "float4_e2m1fn"},
    {"ue8m0", "float8_e8m0fnu"},
    {"ue4m3", "ue4m3"},
    {"int8", "int8"},
    {"uint8", "uint8"},
    {"int32", "int32"},
    {"fp64", "float64"},
});

std::uint64_t drop_bits(std::uint64_t number, int count, Rounding rounding) {
  if (count <= 0) return number << -count;
  if (count >= 64) return 0;
  const std::uint64_t kept = number >> count, dropped = number - (kept << count);
  const std::uint64_t half = std::uint64_t{1} << (count - 1);
  return kept + (rounding == Rounding::rne && (dropped > half || (dropped == half && kept % 2)));
}

[[noreturn]] void refuse_fp64() {
  throw Error(ErrorKind::usage, "an fp64 word has 64 bits, and only matmul takes it");
}

std::uint32_t encode_other(Format format, const Term& term) {
  if (format == Format::fp64) refuse_fp64();
  if (format == Format::ue4m3) return nearest_word(Format::e4m3, term) & 0x7f;
  const int unit = term.exponent - term.point,
            width = static_cast<int>(std::bit_width(term.significand));
  if (format == Format::ue8m0) {
    if (term.kind != Term::Kind::finite || width == 0 || term.negative) return 0xff;
    const auto leading = drop_bits(term.significand, width - 1, Rounding::rne);
    return std::clamp(width - 1 + unit + static_cast<int>(leading) - 1 + 127, 0, 0xff);
  }
  const std::int64_t sign = layout_of(format).sign();
  const bool is_huge = term.kind == Term::Kind::infinite || (width != 0 && width + unit > 40);
  const auto size =
      static_cast<std::int64_t>(is_huge      ? 1ULL << 40
                                : width == 0 ? 0
                                             : drop_bits(term.significand, -unit, Rounding::rne));
  const std::int64_t least = format == Format::uint8 ? 0 : -sign;
  return std::clamp(term.negative ? -size : size, least, least + (2 * sign) - 1) & ((2 * sign) - 1);
}

}  // namespace

Term decode_other(Format format, std::uint32_t word) {
  if (format == Format::fp64) refuse_fp64();
  if (format == Format::ue4m3) return decode(Format::e4m3, word & 0x7f);
  if (format == Format::ue8m0) {
    return word == 0xff ? Term{.kind = Term::Kind::nan} : Term{1, static_cast<int>(word) - 127};
  }
  const std::int64_t sign = format == Format::uint8 ? 0 : layout_of(format).sign();
  const std::int64_t value = (word ^ sign) - sign;
  return {static_cast<std::uint64_t>(value < 0 ? -value : value), 0, 0, value < 0};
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

bool can_pair(Format a, Format b) {
  using enum Format;
  const auto family = [](Format format) {
    if (format == e5m2 || (format >= e3m2 && format <= e2m1)) return e4m3;
    if (format == e5m2fnuz) return e4m3fnuz;
    if (format == fp32) return tf32;
    return format == uint8 ? int8 : format;
  };
  return family(a) == family(b);
}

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
  return (layout_of(format).bits + 7) / 8;
}

std::uint32_t encode(Format format, const Term& term, int kept_bits, Rounding rounding) {
  const Layout& layout = layout_of(format);
  if (term.kind == Term::Kind::nan && layout.specials == Specials::none) {
    throw Error(ErrorKind::usage, std::string(to_string(format)) + " has no NaN");
  }
  if (format >= Format::ue8m0) return encode_other(format, term);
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
  if (word >= layout.beyond()) word = layout.beyond() - (layout.specials == Specials::none ? 1 : 0);
  if (word == 0 && layout.specials == Specials::sign_nan) return 0;
  return static_cast<std::uint32_t>(word) | (term.negative ? layout.sign() : 0);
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
  return nearest_word(format, decode_double(value));
}

std::size_t hex_digits(Format format) {
  return (layout_of(format).bits + 3) / 4;
}

std::string to_hex(Format format, std::uint64_t word) {
  std::string text;
  for (auto digit = hex_digits(format); digit-- > 0;)
    text += "0123456789abcdef"[(word >> (4 * digit)) & 15];
  return text;
}

}  // namespace hawk::tensorcore
