// Operands are unpacked a stretch of K at a time, so that the work stays in the processor's caches
// and needs the same little memory for matrices of any size.
#include "modules/tensorcore/block.hpp"

#include <algorithm>
#include <bit>

#include "modules/tensorcore/default_floats.hpp"
#include "modules/tensorcore/reference.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t stretch_slots = 128, tile_size = tile_side * tile_side;
static_assert(stretch_slots >= 2 * largest_group);

// Memory that is not zeroed, and in which no vector straddles two cache lines.
template <class Number>
class Scratch {
 public:
  explicit Scratch(std::size_t count)
      : memory_(std::make_unique_for_overwrite<Number[]>(count + tile_side)) {}

  Number* data() const {
    const auto address = reinterpret_cast<std::uintptr_t>(memory_.get());
    return memory_.get() + -address % (tile_side * sizeof(Number)) / sizeof(Number);
  }

 private:
  std::unique_ptr<Number[]> memory_;
};

// The block's results on the fast path, tile by tile.
class FastBlock {
 public:
  FastBlock(const Block& block, const TileCode& code)
      : block_(block),
        code_(code),
        step_(step_of(block.model)),
        slots_(slots_of(block.model)),
        steps_(std::min(stretch_slots / slots_.per_step(), pieces(block.depth, step_))),
        down_(pieces(block.rows, tile_side)),
        across_(pieces(block.columns, tile_side)),
        panel_size_(steps_ * slots_.per_step() * tile_side),
        values_((down_ + 1) * panel_size_),
        exponents_((down_ + 1) * panel_size_ / 2),
        tiles_(down_ * across_ * tile_size) {
    std::fill_n(tiles_.data(), down_ * across_ * tile_size, 0.0F);
    const std::size_t run = run_of(block.model);
    for (std::size_t k = 0; k < steps_ * step_; ++k) {
      const std::size_t place =
          block.model.scheme == Scheme::floored_swapped ? swapped(k % step_) : k % step_;
      const std::size_t turn = place / run, parts = slots_.parts;
      const std::size_t slot = turn % parts * slots_.per_part + turn / parts * run + place % run;
      place_of_[k] = static_cast<std::uint16_t>((k / step_ * slots_.per_step() + slot) * tile_side);
    }
  }

  /// Calls `visit(row, column, results)` with each run of results that lie side by side.
  void for_each_run(const auto& visit) const {
    for (std::size_t row = 0; row < block_.rows; ++row) {
      for (std::size_t column = 0; column < block_.columns; column += tile_side) {
        float* first = tile(row / tile_side, column / tile_side) + row % tile_side * tile_side;
        visit(row, column, std::span(first, std::min(tile_side, block_.columns - column)));
      }
    }
  }

  void add_products() {
    for (std::size_t start = 0; start < block_.depth; start += steps_ * step_) {
      block_.poll();
      const std::size_t steps = std::min(steps_, pieces(block_.depth - start, step_));
      const auto part = [](std::size_t total, std::size_t number) {
        return std::min(tile_side, total - number * tile_side);
      };
      std::array<bool, most_block_rows / tile_side> is_moderate{};
      for (std::size_t i = 0; i < down_; ++i)
        is_moderate.at(i) = unpack(block_.a, i, part(block_.rows, i), start, true);
      for (std::size_t j = 0; j < across_; ++j) {
        const std::size_t columns = part(block_.columns, j);
        const bool is_b_moderate = unpack(block_.b_transposed, j, columns, start, false);
        for (std::size_t i = 0; i < down_; ++i) {
          code_.accumulate(block_.model, slots_, panel(i), panel(down_),
                           is_moderate.at(i) && is_b_moderate, steps, part(block_.rows, i), columns,
                           tile(i, j));
        }
      }
    }
  }

 private:
  // Returns how many consecutive products along K go to one part before switching to the next.
  static std::size_t run_of(const Model& model) {
    if (model.scheme == Scheme::split) return 2;
    if (is_floored(model.scheme)) return floored_bundle(model);
    return model.scheme == Scheme::staged_split ? 1 : step_of(model);
  }

  static Slots slots_of(const Model& model) {
    if (is_floored(model.scheme))
      return {step_of(model) / floored_bundle(model), floored_bundle(model)};
    const bool is_split = model.scheme == Scheme::split || model.scheme == Scheme::staged_split;
    const std::size_t parts = is_split ? 2 : 1;
    return {parts, pieces(step_of(model) / parts, 2) * 2};
  }

  Panel panel(std::size_t number) const {
    return {values_.data() + number * panel_size_, exponents_.data() + number * panel_size_ / 2};
  }

  float* tile(std::size_t i, std::size_t j) const {
    return tiles_.data() + (i * across_ + j) * tile_size;
  }

  // Reads in whichever direction the words are contiguous.
  template <class Word>
  void gather(const Matrix from, std::size_t lines, std::size_t depth) {
    if (lines == tile_side && from.down == sizeof(Word)) {
      for (std::size_t k = 0; k < depth; ++k) {
        std::array<Word, tile_side> whole;
        std::memcpy(whole.data(), from.at(0, k), sizeof whole);
        std::uint32_t* slot = &words_[place_of_[k]];
        for (std::size_t line = 0; line < tile_side; ++line) slot[line] = whole[line];
      }
      return;
    }
    for (std::size_t line = 0; line < lines; ++line) {
      for (std::size_t k = 0; k < depth; ++k)
        words_[place_of_[k] + line] = load_word<Word>(from.at(line, k));
    }
  }

  PanelScales gather_scales(const Side& side, std::size_t number, std::size_t lines,
                            std::size_t start, std::size_t depth) {
    if (!side.scales.first) return {};
    scale_values_.fill(0);
    scale_exponents_.fill(0);
    for (std::size_t k = 0; k < depth; k += bundle_length) {
      for (std::size_t line = 0; line < lines; ++line) {
        const auto word = load_word<std::uint8_t>(
            side.scales.at(number * tile_side + line, (start + k) / side.block));
        const std::size_t at = k / bundle_length * tile_side + line;
        scale_values_.at(at) = static_cast<float>(to_double(side.scale_format, word));
        scale_exponents_.at(at) = decode(side.scale_format, word).exponent;
      }
    }
    return {scale_values_.data(), scale_exponents_.data()};
  }

  bool unpack(const Side& side, std::size_t number, std::size_t lines, std::size_t start,
              bool is_a) {
    const std::size_t depth = std::min(steps_ * step_, block_.depth - start);
    const std::size_t slots = pieces(depth, step_) * slots_.per_step();
    if (depth < slots || lines < tile_side) std::fill_n(words_.data(), slots * tile_side, 0);
    Matrix from = side.words;
    from.first = from.at(number * tile_side, start);
    const std::size_t bytes = size_of(side.format);
    if (bytes == 1) gather<std::uint8_t>(from, lines, depth);
    if (bytes == 2) gather<std::uint16_t>(from, lines, depth);
    if (bytes == 4) gather<std::uint32_t>(from, lines, depth);
    return code_.unpack(block_.model, side.format, words_.data(),
                        gather_scales(side, number, lines, start, depth), slots, is_a,
                        panel(is_a ? number : down_));
  }

  const Block& block_;
  const TileCode& code_;
  std::size_t step_;
  Slots slots_;
  std::size_t steps_, down_, across_, panel_size_;
  Scratch<float> values_;  // A panel for each sixteen rows of A, and then one of B.
  Scratch<std::int32_t> exponents_;
  Scratch<float> tiles_;
  std::array<std::uint32_t, stretch_slots * tile_side> words_;
  std::array<float, stretch_slots / bundle_length * tile_side> scale_values_;
  std::array<std::int32_t, stretch_slots / bundle_length * tile_side> scale_exponents_;
  // The index in `words_` for each k of a stretch.
  std::array<std::uint16_t, stretch_slots> place_of_;
};

// A stretch of one line of an operand, for the reference path.
class LineReader {
 public:
  static constexpr std::size_t most_words = 1024;

  Line read(const Side& side, std::size_t line, std::size_t start, std::size_t count) {
    const std::size_t bytes = size_of(side.format),
                      scales = side.scales.first ? pieces(count, side.block) : 0;
    for (std::size_t k = 0; k < count; ++k)
      words_[k] = load_word(side.words.at(line, start + k), bytes);
    for (std::size_t i = 0; i < scales; ++i)
      scales_[i] = load_word<std::uint8_t>(side.scales.at(line, start / side.block + i));
    return {side.format,
            {words_.data(), count},
            side.scale_format,
            {scales_.data(), scales},
            side.block};
  }

 private:
  std::array<std::uint32_t, most_words> words_;
  std::array<std::uint32_t, most_words / bundle_length> scales_;
};

class BlockRun {
 public:
  explicit BlockRun(const Block& block) : block_(block) {}

  std::size_t by_reference() const { return by_reference_; }

  void run_reference() {
    for (std::size_t i = 0; i < block_.rows * block_.columns; ++i)
      take_reference(i / block_.columns, i % block_.columns);
  }

  void run_fast(const TileCode& code) {
    const DefaultFloats environment;
    FastBlock fast(block_, code);
    if (block_.c.down != 0 || block_.c.across != 0 || addend(0, 0) != 0) {
      fast.for_each_run([&](std::size_t row, std::size_t column, std::span<float> results) {
        for (float& each : results) each = first_accumulator(addend(row, column++));
      });
    }
    fast.add_products();
    fast.for_each_run([&](std::size_t row, std::size_t column, std::span<float> results) {
      if (format_ == Format::int32 || (format_ == Format::fp32 && !has_special_addend_ &&
                                       std::ranges::all_of(results, is_known))) {
        std::memcpy(block_.d.data() + position(row, column) * bytes_, results.data(),
                    results.size_bytes());
        return;
      }
      for (const float each : results) store(row, column++, each);
    });
  }

 private:
  static bool is_known(float result) { return __builtin_isfinite(result); }

  std::size_t position(std::size_t row, std::size_t column) const {
    return block_.corner + row * block_.row_length + column;
  }
  std::uint32_t addend(std::size_t row, std::size_t column) const {
    return load_word(block_.c.at(row, column), bytes_);
  }
  float to_float(std::uint32_t word) const {
    return bytes_ == 4 ? std::bit_cast<float>(word) : static_cast<float>(to_double(format_, word));
  }

  // An infinity or NaN in C, as in a causal mask, stays whatever is added to it, unless that is not
  // finite either. So the fast path starts from zero there, to find out.
  float first_accumulator(std::uint32_t word) {
    const float value = to_float(word);
    if (format_ == Format::int32 || is_known(value)) return value;
    has_special_addend_ = true;
    return 0;
  }

  std::uint32_t result_of_special(std::uint32_t c) {
    static constexpr std::array<std::uint32_t, 1> zero{};
    if (c != special_.first) special_ = {c, reference_dot(block_.model, zero, zero, c)};
    return special_.second;
  }

  void store(std::size_t row, std::size_t column, float result) {
    if (!is_known(result)) return take_reference(row, column);
    std::uint32_t word =
        format_ == Format::fp32 ? std::bit_cast<std::uint32_t>(result) : to_word(format_, result);
    if (has_special_addend_ && !is_known(to_float(addend(row, column))))
      word = result_of_special(addend(row, column));
    block_.d.set(position(row, column), word);
  }

  void take_reference(std::size_t row, std::size_t column) {
    if (by_reference_++ % tile_side == 0) block_.poll();
    const std::size_t step = step_of(block_.model), stretch = LineReader::most_words / step * step;
    LineReader of_a, of_b;
    std::uint32_t d = addend(row, column);
    for (std::size_t start = 0; start < block_.depth; start += stretch) {
      const std::size_t count = std::min(stretch, block_.depth - start);
      d = reference_dot(block_.model, of_a.read(block_.a, row, start, count),
                        of_b.read(block_.b_transposed, column, start, count), d);
    }
    block_.d.set(position(row, column), d);
  }

  const Block& block_;
  const Format format_ = block_.model.output;
  const std::size_t bytes_ = size_of(format_);
  std::size_t by_reference_ = 0;
  bool has_special_addend_ = false;
  std::pair<std::uint32_t, std::uint32_t> special_{};  // The last such C, and its result.
};

}  // namespace

std::size_t compute(const Block& block, const TileCode* code) {
  if (block.model.scheme == Scheme::fused) return compute_fp64(block, code);
  BlockRun run(block);
  code&& block.depth > 0 ? run.run_fast(*code) : run.run_reference();
  return run.by_reference();
}

}  // namespace hawk::tensorcore
