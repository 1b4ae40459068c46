// The fast path's vector code, which works on tiles of 16 x 16 results.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

inline constexpr std::size_t tile_side = 16;

/// Sixteen rows of A, or columns of B, along a stretch of K. A slot is one k of all sixteen.
struct Panel {
  float* values;            ///< Sixteen for each slot.
  std::int32_t* exponents;  ///< Sixteen for each two slots, one in each half of the word.
};

/// How the products of one step lie in slots: part after part, each padded with zeros.
struct Slots {
  std::size_t parts = 1;
  std::size_t per_part = 0;  ///< Even.

  std::size_t per_step() const { return parts * per_part; }
};

/// The code for one vector width. It needs the default floating-point environment.
struct TileCode {
  std::size_t lanes;
  /// Fills a panel from sixteen words for each of an even number of slots.
  void (*unpack)(const Model& model, const std::uint32_t* words, std::size_t slots, bool is_a,
                 Panel panel);
  /// Takes steps for at least the first rows and columns of a tile, which is in C order and must
  /// hold no subnormal. A result that is not finite is unknown, and stays so in later steps.
  void (*accumulate)(const Model& model, Slots slots, Panel a, Panel b, std::size_t steps,
                     std::size_t rows, std::size_t columns, float* tile);
};

/// The most `fraction_bits` that the vector code takes.
inline constexpr int most_fast_fraction_bits = 28;

/// What this CPU can run, the widest first.
std::vector<TileCode> tile_codes();

}  // namespace hawk::tensorcore
