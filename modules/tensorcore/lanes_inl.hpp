// What the schemes share in vector form. tiles.cpp includes this once for each instruction set.
//
// Each lane is one column of the result, so nothing crosses lanes and K stays in order. Operands
// have at most 11 bits, so their product is an exact float. Scaling the product by a power of two
// and converting it to an integer aligns and truncates it just as the hardware does. That holds
// while a group's exponent is far enough from both ends of a float's range. Watch detects the cases
// where it is not.

HWY_BEFORE_NAMESPACE();
namespace hawk::tensorcore::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

using FloatTag = CappedTag<float, tile_side>;
constexpr FloatTag f32;
constexpr RebindToSigned<FloatTag> i32;
constexpr RebindToUnsigned<FloatTag> u32;
constexpr Repartition<std::int16_t, FloatTag> i16;
constexpr Repartition<double, FloatTag> f64;
using Floats = Vec<FloatTag>;
using Ints = Vec<decltype(i32)>;
using Doubles = Vec<decltype(f64)>;

constexpr std::size_t lanes = MaxLanes(f32);

/// Rows that share each load of B.
constexpr std::size_t band = 4;
#define HAWK_EACH_ROW _Pragma("GCC unroll 4") for (std::size_t row = 0; row < band; ++row)

// Exponents carry a float's bias. Zeros and non-finite operands get sentinel exponents, which put a
// product's exponent outside the range of any ordinary product.
constexpr int bias = 127, zero_exponent = -4000, special_exponent = 12000;

inline Floats power(Ints exponent) {
  return BitCast(f32, ShiftLeft<23>(exponent));
}

inline Ints exponent_field(Floats x) {
  return ShiftRight<23>(BitCast(i32, Abs(x)));
}

/// On x86, ConvertTo takes three more operations to saturate, which nothing here needs.
inline Ints truncate(Floats x) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvttps_epi32(x.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(x.raw)};
#elif HWY_TARGET == HWY_SSE4
  return Ints{_mm_cvttps_epi32(x.raw)};
#else
  return ConvertTo(i32, x);
#endif
}

/// Calls `function` on each half of the vectors, as doubles, and rounds its results to floats.
template <class Function, class... Vectors>
HWY_INLINE Floats in_doubles(const Function& function, Vectors... vectors) {
  const Half<FloatTag> half;
  return Combine(f32, DemoteTo(half, function(PromoteTo(f64, UpperHalf(half, vectors))...)),
                 DemoteTo(half, function(PromoteTo(f64, LowerHalf(half, vectors))...)));
}

/// Returns the exponent with which the accumulator `x` enters a sum. The caller passes `exponent`
/// already raised to the format's minimum.
inline Ints term_exponent(Floats x, Ints exponent) {
  // The second operand is the smaller one only when `x` is zero.
  return Min(exponent, BitCast(i32, Abs(x)) + Set(i32, zero_exponent));
}

/// A place along K, for one band of rows and one vector of columns.
struct Cursor {
  Panel a, b;

  Floats product(std::size_t row, std::size_t slot) const {
    return Set(f32, a.values[slot * tile_side + row]) * LoadU(f32, b.values + slot * tile_side);
  }

  HWY_INLINE void largest_exponents(std::size_t slots, Ints (&largest)[band]) const {
    Vec<decltype(i16)> pairs[band];
    HAWK_EACH_ROW pairs[row] = Set(i16, zero_exponent);
    for (std::size_t at = 0; at < slots / 2 * tile_side; at += tile_side) {
      const auto of_b = BitCast(i16, LoadU(i32, b.exponents + at));
      HAWK_EACH_ROW pairs[row] =
          Max(pairs[row], BitCast(i16, Set(i32, a.exponents[at + row])) + of_b);
    }
    HAWK_EACH_ROW {
      const Ints both = BitCast(i32, pairs[row]);
      largest[row] = ShiftRight<16>(Max(both, ShiftLeft<16>(both)));
    }
  }

  /// Adds the scaled and truncated products to `sums`, and moves past them.
  HWY_INLINE void add_products(std::size_t slots, const Floats (&scales)[band],
                               Ints (&sums)[band]) {
    for (std::size_t slot = 0; slot < slots; slot += 2) {
      HAWK_EACH_ROW sums[row] += truncate(product(row, slot) * scales[row]);
      HAWK_EACH_ROW sums[row] += truncate(product(row, slot + 1) * scales[row]);
    }
    skip(slots);
  }

  void skip(std::size_t slots) {
    a = {a.values + slots * tile_side, a.exponents + slots / 2 * tile_side};
    b = {b.values + slots * tile_side, b.exponents + slots / 2 * tile_side};
  }
};

/// Picks each group's exponent, and remembers the extremes of each column.
class Watch {
 public:
  explicit Watch(const Model& model)
      : least_(model.fraction_bits + 2),
        floor_(Set(i32, std::max(least_, has_own_rounding(model.scheme) ? model.min_exponent + bias
                                                                        : 0))) {}

  HWY_INLINE Ints exponent(Ints largest) {
    // The minimum is unsigned, so that a group of zeros wraps to a large value and is ignored.
    low_ = Min(low_, BitCast(u32, largest + Set(i32, lift)));
    high_ = Max(high_, largest);
    return Max(largest, floor_);
  }

  /// Returns `x`, with NaN in the columns where a group's exponent was out of range.
  Floats checked(Floats x) const {
    const auto is_low = RebindMask(i32, low_ < Set(u32, least_ + lift));
    return Or(x, BitCast(f32, VecFromMask(i32, Or(is_low, high_ > Set(i32, most)))));
  }

 private:
  // A group's sum is below 2^(exponent + 9).
  static constexpr int most = 2 * bias - 9;
  static constexpr int lift = 300;

  int least_;
  Ints floor_, high_ = Zero(i32);
  Vec<decltype(u32)> low_ = Not(Zero(u32));
};

/// A group's sum, which is exactly `high + low`.
struct WideSum {
  WideSum() : high(Zero(f32)), low(Zero(f32)) {}

  Floats high, low;
};

/// Adds the next products to `first`, at the given exponents, for any size of group.
HWY_INLINE void wide_sums(Cursor& at, std::size_t slots, int kept_bits,
                          const Ints (&exponents)[band], const Floats (&first)[band],
                          WideSum (&sums)[band]) {
  Floats scales[band];
  Ints high[band], low[band];
  HAWK_EACH_ROW {
    scales[row] = power(Set(i32, 2 * bias + kept_bits) - exponents[row]);
    const Ints cut = truncate(first[row] * scales[row]);
    high[row] = ShiftRight<16>(cut);
    low[row] = And(cut, Set(i32, 0xffff));
  }
  const std::size_t fitting = std::size_t{1} << (29 - kept_bits);
  for (std::size_t done = 0; done < slots; done += fitting) {
    Ints part[band];
    HAWK_EACH_ROW part[row] = Zero(i32);
    at.add_products(std::min(fitting, slots - done), scales, part);
    HAWK_EACH_ROW {
      high[row] += ShiftRight<16>(part[row]);
      low[row] += And(part[row], Set(i32, 0xffff));
    }
  }
  HAWK_EACH_ROW {
    const Floats unit = power(exponents[row] - Set(i32, kept_bits));
    sums[row].high = ConvertTo(f32, high[row]) * Set(f32, 0x1p16F) * unit;
    sums[row].low = ConvertTo(f32, low[row]) * unit;
  }
}

}  // namespace hawk::tensorcore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
