// The fast path's vector code, which works on tiles of 16 x 16 results.
#pragma once

#include "modules/tensorcore/schemes.hpp"

namespace hawk::tensorcore {

inline constexpr std::size_t tile_side = 16;

/// Sixteen rows of A, or columns of B, along a stretch of K. A slot is one k of all sixteen.
struct Panel {
  float* values;  ///< There are sixteen values for each slot.
  /// There are sixteen words for each pair of slots. Each half of a word holds one slot's exponent.
  std::int32_t* exponents;
};

/// The scales of a panel: sixteen for each `bundle_length` slots.
struct PanelScales {
  const float* values = nullptr;
  const std::int32_t* exponents = nullptr;  ///< They have no bias.
};

/// The layout of one step's products in slots. The parts are consecutive, and each is zero-padded.
struct Slots {
  std::size_t parts = 1;
  std::size_t per_part = 0;  ///< This is always even.

  std::size_t per_step() const { return parts * per_part; }
};

/// The code for one vector width. It needs the default floating-point environment.
struct TileCode {
  std::size_t lanes;
  /// Fills a panel from `words`, which has sixteen words per slot. `slots` must be even. Returns
  /// whether it is *moderate*: all finite, and so near 1 that floats can do the work.
  bool (*unpack)(const Model& model, Format format, const std::uint32_t* words, PanelScales scales,
                 std::size_t slots, bool is_a, Panel panel);
  /// Runs `steps` steps on at least the first `rows` rows and `columns` columns of `tile`, which is
  /// in C order. A non-finite result means that the value is unknown, and it stays non-finite in
  /// later steps. For integers, the tile holds their bits.
  void (*accumulate)(const Model& model, Slots slots, Panel a, Panel b, bool are_moderate,
                     std::size_t steps, std::size_t rows, std::size_t columns, float* tile);
  /// Adds `a` times each of `b` to `sums`, with one rounding. The count is a multiple of
  /// `tile_side`. It is null on a CPU with no such instruction.
  void (*add_fused)(double a, const double* b, double* sums, std::size_t count);
};

/// What this CPU can run, the widest first.
std::vector<TileCode> tile_codes();

}  // namespace hawk::tensorcore
