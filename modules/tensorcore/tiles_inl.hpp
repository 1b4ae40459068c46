// Each scheme in vector form. tiles.cpp includes this once for each instruction set.
#include "modules/tensorcore/lanes_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hawk::tensorcore::HWY_NAMESPACE {

/// One band of rows by one vector of columns, and the steps that it is to take.
struct Stripe {
  const Model& model;
  Slots slots;
  std::size_t steps;
  Cursor at;
  float* results;

  Floats load(std::size_t row) const { return LoadU(f32, results + row * tile_side); }
  void store(std::size_t row, Floats x) const { StoreU(x, f32, results + row * tile_side); }
};

/// Whether `narrow_chain` applies: a group's products fit in 32 bits, and the sum is truncated.
inline bool is_narrow(const Model& model) {
  return model.scheme == Scheme::chain && model.output == Format::fp32 &&
         model.rounding == Rounding::rz && model.group <= 1 << (29 - model.fraction_bits);
}

/// NVIDIA's GPUs use this scheme for most formats, so it is the optimised one. Its loops unroll for
/// the usual group sizes, and `known_slots` is 0 for any other size.
template <std::size_t known_slots>
void narrow_chain(const Stripe& stripe) {
  const std::size_t slots = known_slots ? known_slots : stripe.slots.per_part;
  const int kept_bits = stripe.model.fraction_bits;
  const Ints result_mask = Set(i32, -(1 << (23 - stripe.model.result_bits)));
  Cursor at = stripe.at;
  Watch watch(stripe.model);
  auto peak = Zero(u32);
  Floats results[band];
  HAWK_EACH_ROW results[row] = stripe.load(row);
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    Ints exponents[band], sums[band];
    Floats scales[band];
    at.largest_exponents(slots, exponents);
    HAWK_EACH_ROW {
      const Ints own = term_exponent(results[row], exponent_field(results[row]));
      exponents[row] = watch.exponent(Max(exponents[row], own));
      scales[row] = power(Set(i32, 2 * bias + kept_bits) - exponents[row]);
      sums[row] = truncate(results[row] * scales[row]);
    }
    at.add_products(slots, scales, sums);
    HAWK_EACH_ROW {
      const Ints size = Abs(sums[row]);
      peak = Max(peak, BitCast(u32, size));
      // Clearing the first bit that does not fit a float makes round-to-nearest round toward zero.
      const Floats cut = ConvertTo(f32, AndNot(ShiftRight<24>(size), size));
      const Floats unit = power(exponents[row] - Set(i32, kept_bits));
      results[row] =
          And(cut, BitCast(f32, result_mask)) * CopySignToAbs(unit, BitCast(f32, sums[row]));
    }
  }
  // The accumulator can push a sum past 2^31. After wrapping, its magnitude is still near 2^31.
  const auto may_have_wrapped = peak > Set(u32, (1U << 31) - (2U << kept_bits));
  HAWK_EACH_ROW {
    stripe.store(row,
                 Or(watch.checked(results[row]), BitCast(f32, VecFromMask(u32, may_have_wrapped))));
  }
}

/// Rounds doubles to a format, with subnormals. Overflow gives NaN, and zero is positive.
struct Rounder {
  Rounder(Format format, int kept_bits, Rounding how)
      : least(power_of_two(layout_of(format).min_exponent())),
        beyond(power_of_two(layout_of(format).bias + 1)),
        lift(1.5 * power_of_two(52 - kept_bits)),
        last_bit(power_of_two(-kept_bits)),
        rounding(how) {}

  HWY_INLINE Doubles operator()(Doubles x) const {
    const Doubles leading = Max(And(x, Inf(f64)), Set(f64, least));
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

/// Handles any chain model, and the split scheme. A split step chains two groups from zero, and
/// then adds the accumulator.
inline void wide_chain(const Stripe& stripe) {
  const Model& model = stripe.model;
  const bool is_split = model.scheme == Scheme::split;
  const Layout& output = layout_of(model.output);
  const Rounder of_group(model.output, model.result_bits, model.rounding);
  const Rounder of_addition(model.output, output.fraction_bits, Rounding::rne);
  const auto add = [](const Rounder& rounder, Floats x, Floats y) HWY_ATTR {
    return in_doubles([&](Doubles p, Doubles q) HWY_ATTR { return rounder(p + q); }, x, y);
  };
  const Ints least = Set(i32, output.min_exponent() + bias);
  Cursor at = stripe.at;
  Watch watch(model);
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    Floats carried[band];
    HAWK_EACH_ROW carried[row] = is_split ? Zero(f32) : stripe.load(row);
    for (std::size_t part = 0; part < stripe.slots.parts; ++part) {
      Ints exponents[band];
      WideSum sums[band];
      at.largest_exponents(stripe.slots.per_part, exponents);
      HAWK_EACH_ROW {
        const Ints own = term_exponent(carried[row], Max(exponent_field(carried[row]), least));
        exponents[row] = watch.exponent(Max(exponents[row], own));
      }
      wide_sums(at, stripe.slots.per_part, model.fraction_bits, exponents, carried, sums);
      for (std::size_t row = 0; row < band; ++row)
        carried[row] = add(of_group, sums[row].high, sums[row].low);
    }
    // A double has over twice a float's bits, so rounding an addition twice does no harm.
    for (std::size_t row = 0; row < band; ++row)
      stripe.store(row, is_split ? add(of_addition, stripe.load(row), carried[row]) : carried[row]);
  }
  HAWK_EACH_ROW stripe.store(row, watch.checked(stripe.load(row)));
}

/// Adds in doubles, and stores NaN where the sum was not exact.
inline void exact(const Stripe& stripe) {
  const Half<FloatTag> half;
  for (std::size_t column = 0; column < lanes; column += lanes / 2) {
    Cursor at = stripe.at;
    for (std::size_t step = 0; step < stripe.steps; ++step, at.skip(stripe.slots.per_part)) {
      for (std::size_t row = 0; row < band; ++row) {
        float* result = stripe.results + row * tile_side + column;
        Doubles sum = PromoteTo(f64, LoadU(half, result));
        auto is_exact = sum == sum;  // NOLINT(misc-redundant-expression)
        for (std::size_t i = 0; i < stripe.slots.per_part * tile_side; i += tile_side) {
          const Doubles before = sum,
                        product = PromoteTo(f64, Set(half, at.a.values[i + row])) *
                                  PromoteTo(f64, LoadU(half, at.b.values + i + column));
          sum += product;
          is_exact = And(is_exact, And(sum - before == product, sum - product == before));
        }
        StoreU(DemoteTo(half, IfThenElse(is_exact, sum, NaN(f64))) + Zero(half), half, result);
      }
    }
  }
}

inline Floats flush(Floats x) {
  return IfThenElse(Abs(x) < Set(f32, 0x1p-126F), And(x, SignBit(f32)), x);
}

inline void pairwise(const Stripe& stripe) {
  const std::size_t group = stripe.model.group;
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps; ++step, at.skip(stripe.slots.per_part)) {
    for (std::size_t row = 0; row < band; ++row) {
      Floats pending[7];
      std::size_t depth = 0;
      for (std::size_t slot = 0; slot < group; ++slot) {
        Floats sum = flush(at.product(row, slot));
        // Each trailing one in the slot's number completes a subtree.
        for (std::size_t rest = slot; rest % 2; rest /= 2) sum = flush(pending[--depth] + sum);
        pending[depth++] = sum;
      }
      stripe.store(row, flush(stripe.load(row) + pending[depth - 1]));
    }
  }
}

inline void staged(const Stripe& stripe) {
  const int kept_bits = stripe.model.fraction_bits;
  const auto count_down = [](Doubles x, Doubles scale) HWY_ATTR { return Floor(x * scale); };
  const auto finish = [&](Doubles high, Doubles low, Doubles other_high, Doubles other_low,
                          Doubles first_scale, Doubles first_to_last, Doubles c, Doubles scale,
                          Doubles unit) HWY_ATTR {
    const Doubles extra = Set(f64, 1 << staged_extra_bits),
                  less = Set(f64, 1.0 / (1 << staged_extra_bits));
    const Doubles products =
        count_down(high + low, first_scale) + count_down(other_high + other_low, first_scale);
    return (count_down(products, first_to_last * extra) * less + count_down(c, scale)) * unit;
  };
  Cursor at = stripe.at;
  Watch watch(stripe.model);
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    Floats zeros[band];
    Ints first[band], exponents[band];
    WideSum sums[2][band];
    HAWK_EACH_ROW {
      zeros[row] = Zero(f32);
      first[row] = Zero(i32);
    }
    for (std::size_t part = 0; part < stripe.slots.parts; ++part) {
      at.largest_exponents(stripe.slots.per_part, exponents);
      HAWK_EACH_ROW exponents[row] = watch.exponent(exponents[row]);
      HAWK_EACH_ROW first[row] = Max(first[row], exponents[row]);
      wide_sums(at, stripe.slots.per_part, kept_bits, exponents, zeros, sums[part]);
    }
    for (std::size_t row = 0; row < band; ++row) {
      Floats c = stripe.load(row);
      const Ints own = term_exponent(c, exponent_field(c));
      const Ints last = Max(first[row], watch.exponent(own)), top = Set(i32, 2 * bias + kept_bits);
      if (stripe.slots.parts == 2)
        c = IfThenZeroElse(RebindMask(f32, own < last - Set(i32, kept_bits + 1)), c);
      // Any ratio that is small enough gives the same 0 or -1.
      const Floats first_to_last = power(Max(first[row] - last + Set(i32, bias), Set(i32, 1)));
      const Floats sum = in_doubles(finish, sums[0][row].high, sums[0][row].low, sums[1][row].high,
                                    sums[1][row].low, power(top - first[row]), first_to_last, c,
                                    power(top - last), power(last - Set(i32, kept_bits)));
      stripe.store(row, sum + Zero(f32));
    }
  }
  HAWK_EACH_ROW stripe.store(row, watch.checked(stripe.load(row)));
}

inline void accumulate(const Model& model, Slots slots, Panel a, Panel b, std::size_t steps,
                       std::size_t rows, std::size_t columns, float* tile) {
  // These are in the order of the enum Scheme.
  constexpr std::array schemes = {wide_chain, wide_chain, exact, pairwise, staged, staged};
  const auto narrow = model.group == 16  ? narrow_chain<16>
                      : model.group == 8 ? narrow_chain<8>
                                         : narrow_chain<0>;
  const auto run = is_narrow(model) ? narrow : schemes[static_cast<std::size_t>(model.scheme)];
  for (std::size_t column = 0; column < columns; column += lanes) {
    for (std::size_t row = 0; row < rows; row += band) {
      const Cursor at{{a.values + row, a.exponents + row},
                      {b.values + column, b.exponents + column}};
      run({model, slots, steps, at, tile + row * tile_side + column});
    }
  }
}

inline void unpack(const Model& model, const std::uint32_t* words, std::size_t slots, bool is_a,
                   Panel panel) {
  const Layout& layout = layout_of(model.input);
  const Layout& unit = layout_of(model.scheme == Scheme::split ? Format::fp16 : model.input);
  const Ints sign = Set(i32, static_cast<std::int32_t>(layout.sign()));
  const Ints size_mask =
      Set(i32, static_cast<std::int32_t>(layout.sign() - (1U << layout.padding())));
  const Ints largest = Set(i32, static_cast<std::int32_t>(layout.beyond() - 1));
  const Ints nan = layout.specials == Specials::sign_nan ? sign : size_mask;
  const Ints least = Set(i32, unit.min_exponent() + bias);
  const Floats rebias = power(Set(i32, 2 * bias - layout.bias));
  const Floats flushed = model.scheme == Scheme::pairwise ? power(least) : Zero(f32);
  const int to_float = 23 - layout.fraction_bits - layout.padding(), to_sign = 32 - layout.bits;
  // A product's exponent must get the bias only once.
  const Ints unbias = Set(i32, is_a ? 0 : bias);

  const auto unpack_at = [&](std::size_t at) HWY_ATTR {
    const Ints word = BitCast(i32, LoadU(u32, words + at)), bits = And(word, size_mask);
    const auto is_special = Or(bits > largest, word == nan);
    const Floats size = BitCast(f32, ShiftLeftSame(bits, to_float)) * rebias;
    const Floats value = Or(size, BitCast(f32, ShiftLeftSame(And(word, sign), to_sign)));
    const Floats kept = IfThenZeroElse(And(size<flushed, size> Zero(f32)), value);
    StoreU(Or(kept, BitCast(f32, VecFromMask(i32, is_special))), f32, panel.values + at);
    const Ints exponent = Max(exponent_field(size), least) - unbias;
    return IfThenElse(is_special, Set(i32, special_exponent),
                      IfThenElse(bits == Zero(i32), Set(i32, zero_exponent), exponent));
  };
  for (std::size_t slot = 0; slot < slots; slot += 2) {
    for (std::size_t lane = 0; lane < tile_side; lane += lanes) {
      const Ints even = unpack_at(slot * tile_side + lane);
      const Ints odd = unpack_at((slot + 1) * tile_side + lane);
      StoreU(Or(And(even, Set(i32, 0xffff)), ShiftLeft<16>(odd)), i32,
             panel.exponents + slot / 2 * tile_side + lane);
    }
  }
}

inline TileCode tile_code() {
  return {lanes, unpack, accumulate};
}

}  // namespace hawk::tensorcore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
