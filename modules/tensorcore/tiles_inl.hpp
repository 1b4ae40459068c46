// The entry points of the vector code. tiles.cpp includes this once for each instruction set.
#include "modules/tensorcore/lanes_inl.hpp"
// The schemes need those lanes.
#include "modules/tensorcore/amd_inl.hpp"
#include "modules/tensorcore/nvidia_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hawk::tensorcore::HWY_NAMESPACE {

/// The products of a whole panel add up to less than 2^24, so floats hold their sum exactly.
inline void integers(const Stripe& stripe) {
  const bool saturates = stripe.model.scheme == Scheme::saturating;
  const std::size_t steps = saturates ? stripe.steps : 1,
                    slots = stripe.steps / steps * stripe.slots.per_part;
  Ints totals[band];
  HAWK_EACH_ROW totals[row] = BitCast(i32, stripe.load(row));
  Cursor at = stripe.at;
  for (std::size_t step = 0; step < steps; ++step) {
    Floats sums[band];
    at.exact_sums(slots, sums);
    HAWK_EACH_ROW {
      const Ints sum = truncate(sums[row]);
      if (saturates) {
        const Ints least = Set(i32, INT32_MIN) - Min(sum, Zero(i32)),
                   most = Set(i32, INT32_MAX) - Max(sum, Zero(i32));
        totals[row] = Min(Max(totals[row], least), most);
      }
      totals[row] += sum;
    }
  }
  HAWK_EACH_ROW stripe.store(row, BitCast(f32, totals[row]));
}

inline void accumulate(const Model& model, Slots slots, Panel a, Panel b, bool are_moderate,
                       std::size_t steps, std::size_t rows, std::size_t columns, float* tile) {
  // These are in the order of the enum Scheme.
  constexpr std::array<void (*)(const Stripe&), 13> schemes = {
      chain,   split,      exact,   pairwise, staged<false>, staged<true>, wide_chain,
      bundled, complement, floored, floored,  integers,      integers};
  const auto run = schemes.at(static_cast<std::size_t>(model.scheme));
  for (std::size_t column = 0; column < columns; column += lanes) {
    for (std::size_t row = 0; row < rows; row += band) {
      const Cursor at{{a.values + row, a.exponents + row},
                      {b.values + column, b.exponents + column}};
      run({model, slots, steps, are_moderate, at, tile + row * tile_side + column});
    }
  }
}

inline void unpack_integers(Format format, const std::uint32_t* words, std::size_t slots,
                            Panel panel) {
  const Ints sign = Set(i32, format == Format::int8 ? 0x80 : 0);
  for (std::size_t at = 0; at < slots * tile_side; at += lanes) {
    StoreU(ConvertTo(f32, Xor(BitCast(i32, LoadU(u32, words + at)), sign) - sign), f32,
           panel.values + at);
  }
}

inline bool unpack(const Model& model, Format format, const std::uint32_t* words,
                   PanelScales scales, std::size_t slots, bool is_a, Panel panel) {
  if (is_integer(format)) {
    unpack_integers(format, words, slots, panel);
    return true;
  }
  constexpr int moderate_reach = 30, scaled_reach = 100;
  const Layout& layout = layout_of(format);
  const Layout& unit = layout_of(model.scheme == Scheme::split ? Format::fp16 : format);
  const Ints sign = Set(i32, static_cast<std::int32_t>(layout.sign()));
  const Ints size_mask =
      Set(i32, static_cast<std::int32_t>(layout.sign() - (1U << layout.padding())));
  const Ints largest = Set(i32, static_cast<std::int32_t>(layout.beyond() - 1));
  const Ints nan = layout.specials == Specials::sign_nan ? sign : Set(i32, -1);
  const Ints least = Set(i32, unit.min_exponent() + bias);
  const Floats rebias = power(Set(i32, 2 * bias - layout.bias));
  const bool drops_sign = model.scheme == Scheme::pairwise;
  const bool flushes = drops_sign || (model.scheme == Scheme::complement && format == Format::bf16);
  const int to_float = 23 - layout.fraction_bits - layout.padding(), to_sign = 32 - layout.bits;
  // A product's exponent must get the bias only once.
  const Ints unbias = Set(i32, is_a ? 0 : bias);
  Ints farthest = Zero(i32);

  const auto unpack_at = [&](std::size_t slot, std::size_t lane) HWY_ATTR {
    const std::size_t at = slot * tile_side + lane;
    const Ints word = BitCast(i32, LoadU(u32, words + at)), bits = And(word, size_mask);
    auto is_special = Or(bits > largest, word == nan);
    Floats size = BitCast(f32, ShiftLeftSame(bits, to_float)) * rebias;
    Floats sign_bit = BitCast(f32, ShiftLeftSame(And(word, sign), to_sign));
    Ints exponent =
        model.scheme == Scheme::bundled ? Set(i32, bias) : Max(exponent_field(size), least);
    if (flushes) {
      const auto is_subnormal = And(size<power(least), size> Zero(f32));
      size = IfThenZeroElse(is_subnormal, size);
      if (drops_sign) sign_bit = IfThenZeroElse(is_subnormal, sign_bit);
    }
    if (scales.values) {
      const std::size_t of_scale = slot / bundle_length * tile_side + lane;
      const Floats scale = LoadU(f32, scales.values + of_scale);
      const Ints shift = LoadU(i32, scales.exponents + of_scale);
      const auto is_too_far = And(Abs(shift) > Set(i32, scaled_reach), bits > Zero(i32));
      is_special = Or(is_special, Or(is_too_far, RebindMask(i32, IsNaN(scale))));
      size *= scale;
      exponent += shift;
    }
    StoreU(Or(Or(size, sign_bit), BitCast(f32, VecFromMask(i32, is_special))), f32,
           panel.values + at);
    const auto is_zero = AndNot(is_special, RebindMask(i32, size == Zero(f32)));
    exponent = IfThenElse(is_special, Set(i32, special_exponent), exponent);
    farthest = Max(farthest, IfThenZeroElse(is_zero, Abs(exponent - Set(i32, bias))));
    return IfThenElse(is_zero, Set(i32, zero_exponent), exponent - unbias);
  };
  for (std::size_t slot = 0; slot < slots; slot += 2) {
    for (std::size_t lane = 0; lane < tile_side; lane += lanes) {
      const Ints even = unpack_at(slot, lane), odd = unpack_at(slot + 1, lane);
      StoreU(Or(And(even, Set(i32, 0xffff)), ShiftLeft<16>(odd)), i32,
             panel.exponents + slot / 2 * tile_side + lane);
    }
  }
  return AllFalse(i32, farthest > Set(i32, moderate_reach));
}

inline void add_fused(double a, const double* b, double* sums, std::size_t count) {
  for (std::size_t i = 0; i < count; i += lanes / 2) {
    StoreU(MulAdd(Set(f64, a), LoadU(f64, b + i), LoadU(f64, sums + i)), f64, sums + i);
  }
}

inline TileCode tile_code() {
  return {lanes, unpack, accumulate, HWY_TARGET == HWY_SSE4 ? nullptr : add_fused};
}

}  // namespace hawk::tensorcore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
