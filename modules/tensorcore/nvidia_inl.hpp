// NVIDIA's schemes in vector form. tiles.cpp includes this once for each instruction set.

HWY_BEFORE_NAMESPACE();
namespace hawk::tensorcore::HWY_NAMESPACE {

/// Picks each group's exponent for `narrow_chain`, and remembers the extremes of each column.
class Watch {
 public:
  explicit Watch(const Model& model)
      : least_(model.fraction_bits + 2),
        floor_(Set(i32, std::max(least_, model.min_exponent + bias))) {}

  HWY_INLINE Ints exponent(Ints largest) {
    // The minimum is unsigned, so that a group of zeros wraps to a large value and is ignored.
    low_ = Min(low_, BitCast(u32, largest + Set(i32, lift)));
    high_ = Max(high_, largest);
    return Max(largest, floor_);
  }

  bool was_in_range() const {
    return AllTrue(u32, low_ > Set(u32, least_ + lift - 1)) &&
           AllFalse(i32, high_ > Set(i32, most));
  }

 private:
  // A group's sum is below 2^(exponent + 9).
  static constexpr int most = 2 * bias - 9;
  static constexpr int lift = 300;

  int least_;
  Ints floor_, high_ = Zero(i32);
  Vec<decltype(u32)> low_ = Not(Zero(u32));
};

/// Whether `narrow_chain` applies: a group's products fit in 32 bits, and the sum is truncated.
inline bool is_narrow(const Model& model) {
  return model.output == Format::fp32 && model.rounding == Rounding::rz &&
         model.fraction_bits <= 28 && model.group <= 1 << (29 - model.fraction_bits);
}

/// NVIDIA's GPUs use this scheme for most formats, so it is the optimised one. Its loops unroll for
/// the usual group sizes, and `known_slots` is 0 for any other size. If floats could not do
/// the work, it stores nothing and returns false.
template <std::size_t known_slots, bool is_split = false>
bool narrow_chain(const Stripe& stripe) {
  const std::size_t slots = known_slots ? known_slots : stripe.slots.per_part;
  const int kept_bits = stripe.model.fraction_bits;
  const Ints result_mask = Set(i32, -(1 << (23 - stripe.model.result_bits)));
  Cursor at = stripe.at;
  Watch watch(stripe.model);
  auto peak = Zero(u32);
  Floats results[band];
  HAWK_EACH_ROW {
    results[row] = stripe.load(row);
    const Floats size = Abs(results[row]);
    if (!AllFalse(f32, And(size > Zero(f32), size < Set(f32, 0x1p-126F)))) return false;
  }
  const auto add_group = [&](Floats(&carried)[band]) HWY_ATTR {
    Ints exponents[band], sums[band];
    Floats scales[band];
    at.largest_exponents(slots, exponents);
    HAWK_EACH_ROW {
      const Ints own = term_exponent(carried[row], exponent_field(carried[row]));
      exponents[row] = watch.exponent(Max(exponents[row], own));
      scales[row] = power(Set(i32, 2 * bias + kept_bits) - exponents[row]);
      sums[row] = truncate(carried[row] * scales[row]);
    }
    at.add_products(slots, scales, sums);
    HAWK_EACH_ROW {
      const Ints size = Abs(sums[row]);
      peak = Max(peak, BitCast(u32, size));
      // Clearing the first bit that does not fit a float makes round-to-nearest round toward zero.
      const Floats cut = ConvertTo(f32, AndNot(ShiftRight<24>(size), size));
      const Floats unit = power(exponents[row] - Set(i32, kept_bits));
      carried[row] =
          And(cut, BitCast(f32, result_mask)) * CopySignToAbs(unit, BitCast(f32, sums[row]));
    }
  };
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    if constexpr (is_split) {
      Floats sums[band];
      HAWK_EACH_ROW sums[row] = Zero(f32);
      for (std::size_t part = 0; part < 2; ++part) add_group(sums);
      HAWK_EACH_ROW results[row] += sums[row];
    } else {
      add_group(results);
    }
  }
  // The accumulator can push a sum past 2^31. After wrapping, its magnitude is still near 2^31.
  const auto may_have_wrapped = peak > Set(u32, (1U << 31) - (2U << kept_bits));
  if (!watch.was_in_range() || !AllFalse(u32, may_have_wrapped)) return false;
  HAWK_EACH_ROW stripe.store(row, results[row]);
  return true;
}

/// The exponent of a group: the largest among the next products and the accumulator.
HWY_INLINE Ints chain_exponent(const Model& model, Ints of_products, Floats accumulator) {
  const Ints own =
      Max(exponent_field(accumulator), Set(i32, layout_of(model.output).min_exponent() + bias));
  const Ints floor = Set(i32, model.min_exponent + bias);
  return Max(Max(of_products, floor),
             IfThenElse(RebindMask(i32, accumulator == Zero(f32)), floor, own));
}

/// Handles any chain model in any range, and the split scheme. A split step chains two groups from
/// zero, and then adds the accumulator.
inline void wide_chain(const Stripe& stripe) {
  const Model& model = stripe.model;
  const bool is_split = model.scheme == Scheme::split;
  const Rounder of_group(model.output, model.result_bits, model.rounding),
      of_addition(model.output);
  const auto finish = [&](Doubles count, Doubles c, Doubles unit)
                          HWY_ATTR { return of_group((count + Trunc(c * inverse(unit))) * unit); };
  // A double has over twice a float's bits, so rounding an addition twice does no harm.
  const auto add = [&](Doubles x, Doubles y) HWY_ATTR { return of_addition(x + y); };
  const Doubles last_bit = Set(f64, power_of_two(-model.fraction_bits));
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    Floats carried[band];
    HAWK_EACH_ROW carried[row] = is_split ? Zero(f32) : stripe.load(row);
    for (std::size_t part = 0; part < stripe.slots.parts; ++part) {
      Ints exponents[band];
      Wide counts[band];
      at.largest_exponents(stripe.slots.per_part, exponents);
      HAWK_EACH_ROW exponents[row] = chain_exponent(model, exponents[row], carried[row]);
      count_products<Toward::zero>(stripe, at, exponents, counts);
      HAWK_EACH_ROW {
        const Wide top = wide_power(exponents[row]);
        carried[row] = narrow(on_halves(finish, counts[row], widen(carried[row]),
                                        Wide{top.low * last_bit, top.high * last_bit}));
      }
    }
    HAWK_EACH_ROW stripe.store(
        row, is_split ? narrow(on_halves(add, widen(stripe.load(row)), widen(carried[row])))
                      : carried[row]);
  }
}

inline void chain(const Stripe& stripe) {
  const Model& model = stripe.model;
  const auto attempt = model.group == 16   ? narrow_chain<16>
                       : model.group == 8  ? narrow_chain<8>
                       : model.group == 32 ? narrow_chain<32>
                                           : narrow_chain<0>;
  if (!is_narrow(model) || !attempt(stripe)) wide_chain(stripe);
}

inline void split(const Stripe& stripe) {
  if (stripe.model.group != 16 || !is_narrow(stripe.model) || !narrow_chain<16, true>(stripe))
    wide_chain(stripe);
}

/// The operands carry their scales' values, and only their scales' exponents.
inline void bundled(const Stripe& stripe) {
  const Model& model = stripe.model;
  const Rounder rounder(model.output, model.result_bits, model.rounding);
  const auto add = [](Doubles count, Doubles term, Doubles unit)
                       HWY_ATTR { return count + Trunc(term * inverse(unit)); };
  const Wide zero{Zero(f64), Zero(f64)};
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < stripe.steps; ++step) {
    Ints exponents[band];
    Wide units[band], counts[band];
    at.largest_exponents(stripe.slots.per_part, exponents);
    HAWK_EACH_ROW {
      const Ints exponent = chain_exponent(model, exponents[row], stripe.load(row));
      units[row] = wide_power(exponent - Set(i32, model.fraction_bits));
      counts[row] = on_halves(add, zero, widen(stripe.load(row)), units[row]);
    }
    for (std::size_t done = 0; done < stripe.slots.per_part; done += bundle_length) {
      Wide bundles[band];
      if (stripe.is_moderate) {
        Floats sums[band];
        at.exact_sums(bundle_length, sums);
        HAWK_EACH_ROW bundles[row] = widen(sums[row]);
      } else {
        HAWK_EACH_ROW bundles[row] = zero;
        for (std::size_t slot = 0; slot < bundle_length; ++slot) {
          HAWK_EACH_ROW bundles[row] =
              on_halves([](Doubles x, Doubles y) HWY_ATTR { return x + y; }, bundles[row],
                        at.wide_product(row, slot));
        }
        at.skip(bundle_length);
      }
      HAWK_EACH_ROW counts[row] = on_halves(add, counts[row], bundles[row], units[row]);
    }
    const auto finish = [&](Doubles count, Doubles unit) HWY_ATTR { return rounder(count * unit); };
    HAWK_EACH_ROW stripe.store(row, narrow(on_halves(finish, counts[row], units[row])));
  }
}

}  // namespace hawk::tensorcore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
