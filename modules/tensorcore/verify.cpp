#include "modules/tensorcore/verify.hpp"

#include <algorithm>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/reference.hpp"
#include "modules/tensorcore/tensors.hpp"

#include "util/random.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t tile_rows = 16, tile_columns = 8, tiles_at_once = 500;

// Draws the words of one matrix, whose exponents lie around `centre`.
std::uint32_t random_word(Format format, Flavour flavour, int centre, Random& random) {
  const Layout& layout = layout_of(format);
  const std::uint32_t bits = random.bits(), all = layout.sign() | (layout.sign() - 1);
  // An accumulator near its limits shows where a sum wraps or is clamped.
  if (format == Format::int32 && flavour != Flavour::bits)
    return layout.sign() + bits % (1 << 17) - (1 << 16);
  if (flavour == Flavour::bits || is_integer(format)) return bits & all;
  if (flavour == Flavour::specials && random.between(0, 31) == 0) {
    const std::array rare = {0U, 0U, layout.beyond(), layout.beyond() - 1, layout.nan(), 1U};
    return rare.at(random.between(0, rare.size() - 1)) | (bits & layout.sign());
  }
  if (flavour == Flavour::spread && random.between(0, 7) == 0) return 0;
  const int reach = flavour == Flavour::spread ? 8 : flavour == Flavour::positive ? 0 : 2;
  const int exponent = std::min(centre + random.between(-reach, reach), layout.bias);
  Term term{(bits | 1U << 23) & 0xffffff, exponent, 23, static_cast<bool>(bits >> 31)};
  if (flavour == Flavour::positive) term = {term.significand | 3U << 21, exponent, 23};
  return encode(format, term, layout.fraction_bits, Rounding::rz);
}

// The exponent around which a matrix's products lie.
int random_centre(const Model& model, Flavour flavour, Random& random) {
  const Layout &input = layout_of(model.input), &output = layout_of(model.output);
  if (flavour == Flavour::huge) return std::min(output.bias, 2 * input.bias) - random.between(1, 6);
  if (flavour != Flavour::tiny) return 0;
  const int least = std::max(output.min_exponent() - output.fraction_bits,
                             2 * input.min_exponent() - input.fraction_bits);
  return least + random.between(-2, output.fraction_bits + 2);
}

// Any two NaNs agree for CDNA 1 and 2, because it is not known which NaN those GPUs return.
bool agree(const Model& model, std::uint32_t x, std::uint32_t y) {
  const auto is_nan = [&](auto word) { return decode(model.output, word).kind == Term::Kind::nan; };
  return x == y || (!aligns(model.scheme) && is_nan(x) && is_nan(y));
}

Mismatch mismatch_at(const Operands& operands, std::size_t position) {
  const std::size_t depth = operands.a.shape.back(), row = position / tile_columns;
  const std::size_t corner = row / tile_rows * depth * tile_columns + position % tile_columns;
  Mismatch mismatch;
  for (std::size_t k = 0; k < depth; ++k) {
    mismatch.a.push_back(operands.a.word(row * depth + k));
    mismatch.b.push_back(operands.b.word(corner + k * tile_columns));
  }
  mismatch.c = operands.c.word(position);
  return mismatch;
}

}  // namespace

std::uint32_t Random::bits() {
  return static_cast<std::uint32_t>(split_mix(state_) >> 32);
}

Operands random_operands(const Model& model, std::span<const Flavour> flavours, std::size_t count,
                         std::size_t m, std::size_t n, std::size_t k, Random& random) {
  const NewTensor a(model.input, {count, m, k}), b(model.input, {count, k, n});
  const NewTensor c(model.output, {count, m, n});
  for (std::size_t number = 0; number < count; ++number) {
    const Flavour flavour = flavours[number % flavours.size()];
    const auto fill = [&](const NewTensor& array, std::size_t size, int centre) {
      for (std::size_t i = number * size; i < (number + 1) * size; ++i)
        array.set(i, random_word(array.tensor().format, flavour, centre, random));
    };
    const int centre = random_centre(model, flavour, random);
    fill(a, m * k, centre / 2);
    fill(b, k * n, centre - centre / 2);
    // When C is all zero, the products alone determine the group's exponent.
    fill(c, m * n, random.between(0, 3) == 0 ? -1000 : centre);
  }
  return {a.tensor(), b.tensor(), c.tensor()};
}

Tensor ask(const BlackBox& box, const Operands& operands) {
  const auto describe = [](const Tensor& array) {
    return std::string(to_string(array.format)) + " of shape " + shape_text(array.shape);
  };
  Tensor d = box(operands.a, operands.b, operands.c);
  if (d.format == operands.c.format && d.shape == operands.c.shape) return d;
  throw Error(ErrorKind::usage,
              "the black box returned " + describe(d) + ", not " + describe(operands.c));
}

std::string mismatch_text(const Model& model, const Mismatch& mismatch) {
  std::size_t used = mismatch.a.size();
  while (used > 1 && mismatch.a[used - 1] == 0 && mismatch.b[used - 1] == 0) --used;
  std::string a, b;
  for (std::size_t k = 0; k < used; ++k) {
    a += " " + to_hex(model.input, mismatch.a[k]);
    b += " " + to_hex(model.input, mismatch.b[k]);
  }
  return "a =" + a + "\nb =" + b + "\nc = " + to_hex(model.output, mismatch.c) +
         "\nThe black box gave " + to_hex(model.output, mismatch.got) + ", and the model " +
         to_hex(model.output, mismatch.expected) + ".";
}

Verification verify(const Model& model, const BlackBox& box, std::size_t tiles,
                    std::uint64_t seed) {
  check_model(model);
  if (model.input == Format::fp64)
    throw Error(ErrorKind::usage, "fp64 cannot be verified, as a black box has words of 32 bits");
  if (tiles == 0) throw Error(ErrorKind::usage, "verifying takes at least one tile");
  std::array<Flavour, flavour_count> flavours{};
  for (int i = 0; i < flavour_count; ++i) flavours.at(i) = static_cast<Flavour>(i);
  // The depth is a whole number of instructions on any GPU, and has enough steps to reveal a group
  // that is larger than the model's.
  const std::size_t instruction = 32 / size_of(model.input);
  const std::size_t depth = (2 * step_of(model) + instruction - 1) / instruction * instruction;
  Random random(seed);
  Verification found{tiles, tiles * tile_rows * tile_columns};
  for (std::size_t done = 0; done < tiles; done += tiles_at_once) {
    const auto operands = random_operands(model, flavours, std::min(tiles_at_once, tiles - done),
                                          tile_rows, tile_columns, depth, random);
    const Tensor got = ask(box, operands);
    const Tensor expected = matmul(model, operands.a, operands.b, operands.c);
    for (std::size_t i = 0, count = expected.size(); i < count; ++i) {
      if (agree(model, got.word(i), expected.word(i)) || found.different++ != 0) continue;
      Mismatch& first = found.first.emplace(mismatch_at(operands, i));
      first.expected = expected.word(i);
      first.got = got.word(i);
    }
  }
  return found;
}

}  // namespace hawk::tensorcore
