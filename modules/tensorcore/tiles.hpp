// The fast path's vector code, which works on tiles of 16 x 16 results.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

inline constexpr std::size_t tile_side = 16;

/// Sixteen rows of A, or columns of B, along a stretch of K. A slot is one k of all sixteen.
struct Panel {
  float* values;  ///< There are sixteen values for each slot.
  /// There are sixteen words for each pair of slots. Each half of a word holds one slot's exponent.
  std::int32_t* exponents;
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
  /// Fills a panel from `words`, which has sixteen words per slot. `slots` must be even.
  void (*unpack)(const Model& model, const std::uint32_t* words, std::size_t slots, bool is_a,
                 Panel panel);
  /// Runs `steps` steps on at least the first `rows` rows and `columns` columns of `tile`. The tile
  /// is in C order and must hold no subnormal. A non-finite result means that the value is unknown,
  /// and it stays non-finite in later steps.
  void (*accumulate)(const Model& model, Slots slots, Panel a, Panel b, std::size_t steps,
                     std::size_t rows, std::size_t columns, float* tile);
};

/// The most `fraction_bits` that the vector code takes.
inline constexpr int most_fast_fraction_bits = 28;

/// What this CPU can run, the widest first.
std::vector<TileCode> tile_codes();

}  // namespace hawk::tensorcore
