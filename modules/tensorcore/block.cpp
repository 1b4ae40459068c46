// Operands are unpacked a stretch of K at a time, so that the work stays in the processor's caches
// and needs the same little memory for matrices of any size.
#include "modules/tensorcore/block.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <limits>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/reference.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t stretch_slots = 128, tile_size = tile_side * tile_side;
static_assert(stretch_slots >= 2 * largest_group);

// Sets the default floating-point mode for a scope. The program may have turned on flushing of
// subnormals, as PyTorch can and as -ffast-math libraries do.
class DefaultFloats {
 public:
  DefaultFloats(const DefaultFloats&) = delete;
  DefaultFloats& operator=(const DefaultFloats&) = delete;
#ifdef __x86_64__
  // <cfenv> would bring in libm, which slows the start of every command.
  DefaultFloats() { __builtin_ia32_ldmxcsr(0x1f80); }
  ~DefaultFloats() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  unsigned saved_ = __builtin_ia32_stmxcsr();
#else
  DefaultFloats() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloats() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

std::size_t pieces(std::size_t total, std::size_t each) {
  return (total + each - 1) / each;
}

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
      const std::size_t turn = k % step_ / run;
      const std::size_t slot = turn % 2 * slots_.per_part + turn / 2 * run + k % run;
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
      for (std::size_t i = 0; i < down_; ++i)
        unpack(block_.a, i, part(block_.rows, i), start, true);
      for (std::size_t j = 0; j < across_; ++j) {
        const std::size_t columns = part(block_.columns, j);
        unpack(block_.b_transposed, j, columns, start, false);
        for (std::size_t i = 0; i < down_; ++i) {
          code_.accumulate(block_.model, slots_, panel(i), panel(down_), steps,
                           part(block_.rows, i), columns, tile(i, j));
        }
      }
    }
  }

 private:
  // Returns how many consecutive products along K go to one part before switching to the other.
  static std::size_t run_of(const Model& model) {
    if (model.scheme == Scheme::split) return 2;
    return model.scheme == Scheme::staged_split ? 1 : step_of(model);
  }

  static Slots slots_of(const Model& model) {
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

  void unpack(Matrix from, std::size_t number, std::size_t lines, std::size_t start, bool is_a) {
    const std::size_t depth = std::min(steps_ * step_, block_.depth - start);
    const std::size_t slots = pieces(depth, step_) * slots_.per_step();
    if (depth < slots || lines < tile_side) std::fill_n(words_.data(), slots * tile_side, 0);
    from.first = from.at(number * tile_side, start);
    const std::size_t bytes = size_of(block_.model.input);
    if (bytes == 1) gather<std::uint8_t>(from, lines, depth);
    if (bytes == 2) gather<std::uint16_t>(from, lines, depth);
    if (bytes == 4) gather<std::uint32_t>(from, lines, depth);
    code_.unpack(block_.model, words_.data(), slots, is_a, panel(is_a ? number : down_));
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
  // The index in `words_` for each k of a stretch.
  std::array<std::uint16_t, stretch_slots> place_of_;
};

// Returns NaN for a subnormal fp32, which leaves that element to the reference path.
float to_float(Format format, std::uint32_t word) {
  if (format != Format::fp32) return static_cast<float>(to_double(format, word));
  const bool is_subnormal = (word << 1) - 1 < (1U << 24) - 1;
  return is_subnormal ? std::numeric_limits<float>::quiet_NaN() : std::bit_cast<float>(word);
}

std::uint32_t reference_element(const Block& block, std::size_t row, std::size_t column) {
  const Model& model = block.model;
  const std::size_t bytes = size_of(model.input), stretch = 1024 / step_of(model) * step_of(model);
  std::array<std::uint32_t, 1024> a, b;
  std::uint32_t d = load_word(block.c.at(row, column), size_of(model.output));
  for (std::size_t start = 0; start < block.depth; start += stretch) {
    const std::size_t count = std::min(stretch, block.depth - start);
    for (std::size_t k = 0; k < count; ++k) {
      a[k] = load_word(block.a.at(row, start + k), bytes);
      b[k] = load_word(block.b_transposed.at(column, start + k), bytes);
    }
    d = reference_dot(model, {a.data(), count}, {b.data(), count}, d);
  }
  return d;
}

bool is_known(float result) {
  return __builtin_isfinite(result);
}

}  // namespace

std::size_t compute(const Block& block, const TileCode* code) {
  const Format format = block.model.output;
  const std::size_t bytes = size_of(format);
  const auto position = [&](std::size_t row, std::size_t column) {
    return block.corner + row * block.row_length + column;
  };
  std::size_t by_reference = 0;
  const auto take_reference = [&](std::size_t row, std::size_t column) {
    if (by_reference++ % tile_side == 0) block.poll();
    block.d.set(position(row, column), reference_element(block, row, column));
  };
  if (!code) {
    for (std::size_t i = 0; i < block.rows * block.columns; ++i)
      take_reference(i / block.columns, i % block.columns);
    return by_reference;
  }

  const DefaultFloats environment;
  FastBlock fast(block, *code);
  if (block.c.down != 0 || block.c.across != 0 || load_word(block.c.first, bytes) != 0) {
    fast.for_each_run([&](std::size_t row, std::size_t column, std::span<float> results) {
      for (float& each : results)
        each = to_float(format, load_word(block.c.at(row, column++), bytes));
    });
  }
  fast.add_products();
  fast.for_each_run([&](std::size_t row, std::size_t column, std::span<float> results) {
    if (format == Format::fp32 && std::ranges::all_of(results, is_known)) {
      std::memcpy(block.d.data() + position(row, column) * bytes, results.data(),
                  results.size_bytes());
      return;
    }
    for (const float each : results) {
      is_known(each) ? block.d.set(position(row, column), to_word(format, each))
                     : take_reference(row, column);
      ++column;
    }
  });
  return by_reference;
}

}  // namespace hawk::tensorcore
