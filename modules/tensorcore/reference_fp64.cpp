// The command does not load libm, whose fma would slow its start.
#include <bit>

#include "modules/tensorcore/reference.hpp"

namespace hawk::tensorcore {
namespace {

using Kind = Term::Kind;
__extension__ using Wide = unsigned __int128;

// A number worth `size * 2^unit`.
struct Exact {
  Wide size;
  int unit;
  bool negative;
};

int width_of(Wide size) {
  const auto high = static_cast<std::uint64_t>(size >> 64);
  return static_cast<int>(high ? 64 + std::bit_width(high)
                               : std::bit_width(static_cast<std::uint64_t>(size)));
}

// The last bit is set if anything was shifted out.
Wide shift_right_sticky(Wide size, int count) {
  if (count <= 0) return size << -count;
  if (count >= 128) return size != 0;
  return (size >> count) | ((size << (128 - count)) != 0);
}

// A product has 106 bits, so many zeros stand between them and the sticky bit.
Exact sum_of(Exact x, Exact y) {
  if (y.size == 0) return x;
  if (width_of(x.size) + x.unit < width_of(y.size) + y.unit) std::swap(x, y);
  const int unit = width_of(x.size) + x.unit - 126;
  const Wide first = x.size << (x.unit - unit), second = shift_right_sticky(y.size, unit - y.unit);
  if (x.negative == y.negative) return {first + second, unit, x.negative};
  if (first == second) return {0, 0, false};
  return first > second ? Exact{first - second, unit, x.negative}
                        : Exact{second - first, unit, y.negative};
}

std::uint64_t nearest_fp64(const Exact& x) {
  constexpr std::uint64_t infinity = 0x7ffULL << 52;
  if (x.size == 0) return 0;
  const int exponent = std::max(width_of(x.size) - 1 + x.unit, -1022);
  const auto quarters =
      static_cast<std::uint64_t>(shift_right_sticky(x.size, exponent - 54 - x.unit));
  const std::uint64_t kept = (quarters + 1 + ((quarters >> 2) & 1)) >> 2;
  const std::uint64_t word =
      exponent > 1023 ? infinity : (static_cast<std::uint64_t>(exponent + 1022) << 52) + kept;
  return word | (x.negative ? 1ULL << 63 : 0);
}

}  // namespace

std::uint64_t fused_multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  const auto term = [](std::uint64_t word) { return decode_double(std::bit_cast<double>(word)); };
  const Term x = term(a), y = term(b), z = term(c);
  const bool negative = x.negative != y.negative, is_zero = x.is_zero() || y.is_zero();
  const Kind kind = std::max(x.kind, y.kind);
  if (kind == Kind::nan || z.kind == Kind::nan) return fp64_nan;
  if (kind == Kind::infinite) {
    if (is_zero || (z.kind == Kind::infinite && z.negative != negative)) return fp64_nan;
    return (negative ? 0xfffULL : 0x7ffULL) << 52;
  }
  if (is_zero || z.kind == Kind::infinite) return z.is_zero() && !negative ? 0 : c;
  return nearest_fp64(
      sum_of({Wide{x.significand} * y.significand, x.exponent + y.exponent - 104, negative},
             {z.significand, z.exponent - 52, z.negative}));
}

}  // namespace hawk::tensorcore
