// The steps that a library's kernel takes around the instruction.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

struct Recipe {
  /// In which format the parts of a split K are kept and added. The names are cuBLASLt's.
  enum class Reduce { compute_type, output_type, in_place };
  /// How an fp32 operand becomes tf32: cut off, or rounded with ties away from zero or to even.
  enum class Tf32 { cut, rna, rne };

  std::size_t split_k = 1;
  std::size_t tile_k = 64;  ///< Each part of K is a multiple of this.
  Reduce reduce = Reduce::compute_type;
  bool is_sliced = false;   ///< The two halves of each 64 products are summed apart.
  std::size_t promote = 0;  ///< After this many products, the sum is added to an fp32 total.
  Tf32 tf32 = Tf32::cut;
  bool scales_in_turn = false;  ///< The sum is multiplied by each scale, and not by their product.
  bool adds_c_last = false;
  bool rounds_before_bias = false;

  bool operator==(const Recipe&) const = default;

  /// The length of each part of K but the last.
  std::size_t part_length(std::size_t depth) const;
};

/// Reads words such as "split-k=4 reduce=in-place". Throws a usage error.
Recipe parse_recipe(std::string_view text);
std::string recipe_text(const Recipe& recipe);

}  // namespace hawk::tensorcore
