// AMD's schemes in vector form. tiles.cpp includes this once for each instruction set.

HWY_BEFORE_NAMESPACE();
namespace hawk::tensorcore::HWY_NAMESPACE {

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

/// Unlike `flush`, it drops a subnormal's sign.
inline Floats without_subnormals(Floats x) {
  return IfThenZeroElse(And(Abs(x) < Set(f32, 0x1p-126F), Abs(x) > Zero(f32)), x);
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
      stripe.store(row, flush(without_subnormals(stripe.load(row)) + pending[depth - 1]));
    }
  }
}

/// The `fraction_bits` of AMD's GPUs, with which the sum of a few products fits 32 bits.
constexpr int narrow_bits = 24;

/// Whether the narrow forms of the schemes apply, which keep to floats' range. It loads the
/// results.
HWY_INLINE bool load_moderate(const Stripe& stripe, Floats (&results)[band]) {
  if (!stripe.is_moderate || stripe.model.output != Format::fp32 ||
      stripe.model.fraction_bits != narrow_bits)
    return false;
  HAWK_EACH_ROW {
    results[row] = stripe.load(row);
    const Floats size = Abs(results[row]);
    if (!AllTrue(f32,
                 Or(size == Zero(f32), And(size > Set(f32, 0x1p-60F), size < Set(f32, 0x1p80F)))))
      return false;
  }
  return true;
}

HWY_INLINE Floats narrow_scale(Ints exponent) {
  return power(Set(i32, 2 * bias + narrow_bits) - exponent);
}

/// Rounds down.
HWY_INLINE Ints shifted_down(Ints count, Ints places) {
  return count >> Min(places, Set(i32, 31));
}

/// The sums of the next products, in units that lie `narrow_bits` below their largest exponents.
template <Toward toward>
HWY_INLINE void narrow_sums(Cursor& at, std::size_t slots, Ints (&exponents)[band],
                            Ints (&sums)[band]) {
  Floats scales[band];
  at.largest_exponents(slots, exponents);
  HAWK_EACH_ROW {
    // Only a part of zeros is raised, and no accumulator has a bit that low.
    exponents[row] = Max(exponents[row], Set(i32, bias - 100));
    scales[row] = narrow_scale(exponents[row]);
    sums[row] = Zero(i32);
  }
  at.add_products<toward>(slots, scales, sums);
}

/// CDNA 3's fp8, with integers up to the last sum. It returns false if it does not apply.
inline bool narrow_staged_split(const Stripe& stripe) {
  constexpr std::size_t slots = 8;
  constexpr int extra_bits = staged_extra_bits + 1;
  Floats results[band];
  if (stripe.slots.per_part != slots || size_of(stripe.model.input) != 1 ||
      !load_moderate(stripe, results))
    return false;
  const auto finish = [](Doubles products, Doubles factor, Doubles c) HWY_ATTR {
    const Doubles sum = MulAdd(products, factor, c);
    return floor_to(sum,
                    leading_bit(sum, 1) * Set(f64, power_of_two(-narrow_bits - staged_extra_bits)));
  };
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    Ints exponents[2][band], sums[2][band];
    for (std::size_t i = 0; i < 2; ++i) narrow_sums<Toward::zero>(at, slots, exponents[i], sums[i]);
    HAWK_EACH_ROW {
      const Ints first = Max(exponents[0][row], exponents[1][row]),
                 own = exponent_field(results[row]), top = Max(first, own);
      const Ints products = shifted_down(sums[0][row], first - exponents[0][row]) +
                            shifted_down(sums[1][row], first - exponents[1][row]);
      const Floats c =
          IfThenZeroElse(RebindMask(f32, own < top - Set(i32, narrow_bits + 1)), results[row]);
      // Both count units that lie `extra_bits` lower. The products' unit is theirs times this power
      // of two.
      const Ints lift = first - top + Set(i32, extra_bits);
      const Wide sum = on_halves(finish, widen(shifted_down(products, Max(Neg(lift), Zero(i32)))),
                                 widen(power(Max(lift, Zero(i32)) + Set(i32, bias))),
                                 widen(Floor(c * narrow_scale(top)) * Set(f32, 1 << extra_bits)));
      results[row] =
          narrow(sum) * power(Max(top - Set(i32, narrow_bits + extra_bits), Set(i32, 1))) +
          Zero(f32);
    }
  }
  HAWK_EACH_ROW stripe.store(row, results[row]);
  return true;
}

/// The sum of one part's products, aligned among themselves, and the power of their exponent.
struct PartSum {
  Wide sum, top;
};

template <Toward toward>
HWY_INLINE void sum_part(const Stripe& stripe, Cursor& at, PartSum (&parts)[band]) {
  Ints exponents[band];
  Wide counts[band];
  at.largest_exponents(stripe.slots.per_part, exponents);
  count_products<toward>(stripe, at, exponents, counts);
  const Doubles last_bit = Set(f64, power_of_two(-stripe.model.fraction_bits));
  HAWK_EACH_ROW {
    parts[row].top = wide_power(exponents[row]);
    parts[row].sum =
        on_halves([&](Doubles count, Doubles top) HWY_ATTR { return count * (top * last_bit); },
                  counts[row], parts[row].top);
  }
}

template <bool is_split>
void staged(const Stripe& stripe) {
  if (is_split && narrow_staged_split(stripe)) return;
  const int kept_bits = stripe.model.fraction_bits;
  const auto below = [](Doubles top, int bits)
                         HWY_ATTR { return top * Set(f64, power_of_two(-bits)); };
  const auto finish = [&](Doubles sum, Doubles first, Doubles odd_sum, Doubles odd_top,
                          Doubles c) HWY_ATTR {
    if constexpr (is_split) {
      first = Max(first, odd_top);
      sum = floor_to(sum, below(first, kept_bits)) + floor_to(odd_sum, below(first, kept_bits));
    }
    const Doubles own = leading_bit(c, 0x1p-126), top = Max(first, own);
    if constexpr (is_split) c = IfThenZeroElse(own < below(top, kept_bits + 1), c);
    sum = floor_to(sum, below(top, kept_bits + staged_extra_bits + 1)) +
          floor_to(c, below(top, kept_bits));
    sum = floor_to(sum, below(leading_bit(sum, 0x1p-126), kept_bits + staged_extra_bits));
    // A product this large may count as an infinity.
    return IfThenElse(first < Set(f64, 0x1p127), sum + Zero(f64), NaN(f64));
  };
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    PartSum even[band], odd[band];
    sum_part<Toward::zero>(stripe, at, even);
    if constexpr (is_split) sum_part<Toward::zero>(stripe, at, odd);
    HAWK_EACH_ROW {
      const PartSum& other = is_split ? odd[row] : even[row];
      stripe.store(row, narrow(on_halves(finish, even[row].sum, even[row].top, other.sum, other.top,
                                         widen(stripe.load(row)))));
    }
  }
}

/// How RDNA aligns a step, and turns its sum into the next accumulator.
struct RdnaOutput {
  explicit RdnaOutput(const Model& model)
      : rounder(model.output == Format::fp16 ? Format::fp16 : Format::fp32),
        last_bit(power_of_two(-model.fraction_bits)),
        kept(model.output == Format::bf16 ? -(1 << 16) : -1) {}

  HWY_INLINE Doubles unit(Doubles top, Doubles c) const {
    return Max(top, leading_bit(c, rounder.least) * Set(f64, power_of_two(-rdna_extra_bits))) *
           Set(f64, last_bit);
  }
  HWY_INLINE Floats narrowed(const Wide& sum) const {
    return And(narrow(sum), BitCast(f32, Set(i32, kept)));
  }

  Rounder rounder;
  double last_bit;
  std::int32_t kept;
};

inline void complement(const Stripe& stripe) {
  const RdnaOutput output(stripe.model);
  const Doubles flushed = Set(f64, stripe.model.output == Format::fp16 ? 0 : 0x1p-126);
  // The exponent has no lower limit while the sum is rounded.
  Rounder rounder = output.rounder;
  if (stripe.model.output != Format::fp16) rounder.least = 0x1p-400;
  const auto finish = [&](Doubles first, Doubles second, Doubles top, Doubles c) HWY_ATTR {
    const Doubles sign = And(c, SignBit(f64)), size = IfThenZeroElse(Abs(c) < flushed, Abs(c));
    const Doubles unit = output.unit(top, size), scale = inverse(unit);
    const auto count = [&](Doubles product) HWY_ATTR {
      // With the other sign than the accumulator's, it is -floor(size) - 1.
      return Xor(Floor(Abs(product) * scale) + Set(f64, 0.5),
                 Xor(And(product, SignBit(f64)), sign)) -
             Set(f64, 0.5);
    };
    const Doubles sum =
        rounder(Xor((Floor(size * scale) + count(first) + count(second)) * unit, sign));
    return IfThenZeroElse(Or(Abs(sum) < flushed, size + Abs(first) + Abs(second) == Zero(f64)),
                          sum);
  };
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps; ++step, at.skip(2)) {
    Ints exponents[band];
    at.largest_exponents(2, exponents);
    HAWK_EACH_ROW {
      stripe.store(
          row, output.narrowed(on_halves(finish, at.wide_product(row, 0), at.wide_product(row, 1),
                                         wide_power(exponents[row]), widen(stripe.load(row)))));
    }
  }
}

/// With moderate operands and accumulators, a step fits 32-bit integers. Else it returns false.
template <std::size_t bundle, std::size_t bundles>
bool narrow_floored(const Stripe& stripe) {
  Floats results[band];
  if (!load_moderate(stripe, results)) return false;
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps * stripe.slots.parts / bundles; ++step) {
    Ints exponents[bundles][band], sums[bundles][band];
    for (std::size_t i = 0; i < bundles; ++i)
      narrow_sums<Toward::minus_infinity>(at, bundle, exponents[i], sums[i]);
    HAWK_EACH_ROW {
      Ints exponent = exponent_field(results[row]) - Set(i32, rdna_extra_bits);
      for (std::size_t i = 0; i < bundles; ++i) exponent = Max(exponent, exponents[i][row]);
      const Floats c = results[row] * narrow_scale(exponent);
      Ints sum = to_integer<Toward::minus_infinity>(IfThenZeroElse(Abs(c) < Set(f32, 1), c));
      for (std::size_t i = 0; i < bundles; ++i)
        sum += shifted_down(sums[i][row], exponent - exponents[i][row]);
      results[row] = ConvertTo(f32, sum) * power(exponent - Set(i32, narrow_bits));
    }
  }
  HAWK_EACH_ROW stripe.store(row, results[row]);
  return true;
}

inline void floored(const Stripe& stripe) {
  const std::size_t bundle = stripe.slots.per_part, bundles = stripe.model.group / bundle;
  const auto attempt = bundle == 4 ? (bundles == 2 ? narrow_floored<4, 2> : narrow_floored<4, 1>)
                                   : (bundles == 2 ? narrow_floored<2, 2> : narrow_floored<2, 1>);
  if (attempt(stripe)) return;
  const RdnaOutput output(stripe.model);
  const auto finish = [&](Doubles first, Doubles first_top, Doubles second, Doubles second_top,
                          Doubles c) HWY_ATTR {
    const Doubles unit = output.unit(Max(first_top, second_top), c), scale = inverse(unit);
    c = IfThenZeroElse(And(Abs(c) < unit, unit > Set(f64, output.rounder.least)), c);
    return output.rounder((Floor(first * scale) + Floor(second * scale) + Floor(c * scale)) * unit);
  };
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps * stripe.slots.parts / bundles; ++step) {
    PartSum first[band], second[band];
    sum_part<Toward::minus_infinity>(stripe, at, first);
    HAWK_EACH_ROW second[row] = {{Zero(f64), Zero(f64)}, first[row].top};
    if (bundles == 2) sum_part<Toward::minus_infinity>(stripe, at, second);
    HAWK_EACH_ROW {
      stripe.store(
          row, output.narrowed(on_halves(finish, first[row].sum, first[row].top, second[row].sum,
                                         second[row].top, widen(stripe.load(row)))));
    }
  }
}

}  // namespace hawk::tensorcore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
