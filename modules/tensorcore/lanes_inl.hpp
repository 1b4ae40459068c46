// What the schemes share in vector form. tiles.cpp includes this once for each instruction set.
//
// Each lane is one column of the result, so nothing crosses lanes and K stays in order. Operands
// have at most 11 bits, so their product is an exact float. Scaling the product by a power of two
// and converting it to an integer aligns and truncates it just as the hardware does. That holds
// while a group's exponent is far enough from both ends of a float's range. Elsewhere doubles do
// the same, whose range holds every product.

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

template <Toward toward>
HWY_INLINE Ints to_integer(Floats x) {
  if constexpr (toward == Toward::zero) return truncate(x);
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvt_roundps_epi32(x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
#else
  return truncate(Floor(x));
#endif
}

/// As many doubles as a vector has floats.
struct Wide {
  Doubles low, high;
};

template <class Function, class... Wides>
HWY_INLINE Wide on_halves(const Function& function, const Wides&... wides) {
  return {function(wides.low...), function(wides.high...)};
}

template <class Vector>
HWY_INLINE Wide widen(Vector x) {
  const Half<DFromV<Vector>> half;
  return {PromoteTo(f64, LowerHalf(half, x)), PromoteTo(f64, UpperHalf(half, x))};
}

/// It rounds to the nearest.
HWY_INLINE Floats narrow(const Wide& x) {
  const Half<FloatTag> half;
  return Combine(f32, DemoteTo(half, x.high), DemoteTo(half, x.low));
}

/// The sentinels give powers that are far from those of any product.
HWY_INLINE Wide wide_power(Ints exponent) {
  const Ints field = Min(Max(exponent, Set(i32, -300)), Set(i32, 500)) + Set(i32, 1023 - bias);
  const Half<decltype(i32)> half;
  const RebindToSigned<decltype(f64)> i64;
  return {BitCast(f64, ShiftLeft<52>(PromoteTo(i64, LowerHalf(half, field)))),
          BitCast(f64, ShiftLeft<52>(PromoteTo(i64, UpperHalf(half, field))))};
}

/// `power` must be a power of two.
HWY_INLINE Doubles inverse(Doubles power) {
  const RebindToSigned<decltype(f64)> i64;
  return BitCast(f64, Set(i64, std::int64_t{2046} << 52) - BitCast(i64, power));
}

/// The power of two of the leading bit, or `least`.
HWY_INLINE Doubles leading_bit(Doubles x, double least) {
  return Max(And(x, Inf(f64)), Set(f64, least));
}

HWY_INLINE Doubles floor_to(Doubles x, Doubles unit) {
  return Floor(x * inverse(unit)) * unit;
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
#pragma GCC unroll 8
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

  HWY_INLINE Wide wide_product(std::size_t row, std::size_t slot) const {
    const Half<FloatTag> half;
    const Doubles of_a = Set(f64, a.values[slot * tile_side + row]);
    const float* of_b = b.values + slot * tile_side;
    return {of_a * PromoteTo(f64, LoadU(half, of_b)),
            of_a * PromoteTo(f64, LoadU(half, of_b + lanes / 2))};
  }

  /// Adds the scaled and truncated products to `sums`, and moves past them.
  template <Toward toward = Toward::zero>
  HWY_INLINE void add_products(std::size_t slots, const Floats (&scales)[band],
                               Ints (&sums)[band]) {
#pragma GCC unroll 8
    for (std::size_t slot = 0; slot < slots; slot += 2) {
      HAWK_EACH_ROW sums[row] += to_integer<toward>(product(row, slot) * scales[row]);
      HAWK_EACH_ROW sums[row] += to_integer<toward>(product(row, slot + 1) * scales[row]);
    }
    skip(slots);
  }

  /// The plain sums of the next products, which must be exact as floats. It moves past them.
  HWY_INLINE void exact_sums(std::size_t slots, Floats (&sums)[band]) {
    HAWK_EACH_ROW sums[row] = Zero(f32);
    for (std::size_t at = 0; at < slots * tile_side; at += tile_side) {
      const Floats of_b = LoadU(f32, b.values + at);
      HAWK_EACH_ROW sums[row] = MulAdd(Set(f32, a.values[at + row]), of_b, sums[row]);
    }
    skip(slots);
  }

  void skip(std::size_t slots) {
    a = {a.values + slots * tile_side, a.exponents + slots / 2 * tile_side};
    b = {b.values + slots * tile_side, b.exponents + slots / 2 * tile_side};
  }
};

/// One band of rows by one vector of columns, and the steps that it is to take.
struct Stripe {
  const Model& model;
  Slots slots;
  std::size_t steps;
  bool is_moderate;
  Cursor at;
  float* results;

  Floats load(std::size_t row) const { return LoadU(f32, results + row * tile_side); }
  void store(std::size_t row, Floats x) const { StoreU(x, f32, results + row * tile_side); }
};

/// Cuts each of the next products to `fraction_bits` below the exponents, and counts those units.
template <Toward toward>
HWY_INLINE void count_products(const Stripe& stripe, Cursor& at, const Ints (&exponents)[band],
                               Wide (&counts)[band]) {
  const int kept_bits = stripe.model.fraction_bits;
  const std::size_t slots = stripe.slots.per_part;
  if (stripe.is_moderate && kept_bits <= 28) {
    Floats scales[band];
    // Where a scale is cut off, the products are all zero.
    HAWK_EACH_ROW scales[row] =
        power(Min(Set(i32, 2 * bias + kept_bits) - exponents[row], Set(i32, 2 * bias)));
    const std::size_t fitting = std::size_t{1} << (29 - kept_bits);
    for (std::size_t done = 0; done < slots; done += fitting) {
      Ints part[band];
      HAWK_EACH_ROW part[row] = Zero(i32);
      at.add_products<toward>(std::min(fitting, slots - done), scales, part);
      HAWK_EACH_ROW {
        const Wide more = widen(part[row]);
        counts[row] =
            done == 0 ? more : Wide{counts[row].low + more.low, counts[row].high + more.high};
      }
    }
    return;
  }
  const auto add = [](Doubles count, Doubles product, Doubles scale) HWY_ATTR {
    return count + (toward == Toward::zero ? Trunc(product * scale) : Floor(product * scale));
  };
  Wide scales[band];
  HAWK_EACH_ROW {
    scales[row] = on_halves(
        [&](Doubles top) HWY_ATTR { return inverse(top) * Set(f64, power_of_two(kept_bits)); },
        wide_power(exponents[row]));
    counts[row] = {Zero(f64), Zero(f64)};
  }
  for (std::size_t slot = 0; slot < slots; ++slot) {
    HAWK_EACH_ROW counts[row] =
        on_halves(add, counts[row], at.wide_product(row, slot), scales[row]);
  }
  at.skip(slots);
}

/// Rounds doubles to a format, with subnormals. Overflow gives NaN, and zero is positive.
struct Rounder {
  Rounder(Format format, int kept_bits, Rounding how)
      : least(power_of_two(layout_of(format).min_exponent())),
        beyond(power_of_two(layout_of(format).bias + 1)),
        lift(1.5 * power_of_two(52 - kept_bits)),
        last_bit(power_of_two(-kept_bits)),
        rounding(how) {}
  explicit Rounder(Format format)
      : Rounder(format, layout_of(format).fraction_bits, Rounding::rne) {}

  HWY_INLINE Doubles operator()(Doubles x) const {
    const Doubles leading = leading_bit(x, least);
    // Adding `large` shifts the value so that a double's last bit is the last bit to keep.
    const Doubles large = leading * Set(f64, lift);
    Doubles size = (Abs(x) + large) - large;
    if (rounding == Rounding::rz)
      size -= IfThenElseZero(size > Abs(x), leading * Set(f64, last_bit));
    return IfThenElse(size < Set(f64, beyond), CopySignToAbs(size, x) + Zero(f64), NaN(f64));
  }

  double least, beyond, lift, last_bit;
  Rounding rounding;
};

}  // namespace hawk::tensorcore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
