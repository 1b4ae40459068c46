// Random tiles, and asking a black box.
#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// The same seed gives the same tiles with any standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint32_t bits();
  /// Returns a number from `least` to `most`, inclusive.
  int between(int least, int most) { return least + static_cast<int>(bits() % (most - least + 1)); }

 private:
  std::uint64_t state_;
};

/// The kinds of data on which models can differ.
enum class Flavour {
  near_one,
  spread,    ///< Exponents far apart, and some zeros.
  positive,  ///< Large significands of one sign, so that sums carry.
  tiny,      ///< Products around the output's subnormals.
  huge,      ///< Products around the output's largest numbers.
  bits,      ///< Any word at all.
  specials,  ///< Near one, with a few zeros, infinities and NaNs.
};
inline constexpr int flavour_count = 7;

/// The inputs of a product.
struct Operands {
  Tensor a, b, c;
};

/// Makes a batch of `count` matrices of each of the shapes (m, k), (k, n) and (m, n). The batch
/// cycles through `flavours`.
Operands random_operands(const Model& model, std::span<const Flavour> flavours, std::size_t count,
                         std::size_t m, std::size_t n, std::size_t k, Random& random);

/// Runs the black box. Throws if its answer has the wrong shape or format.
Tensor ask(const BlackBox& box, const Operands& operands);

/// Such as "a = 3f80 ..., b = ..., c = ... gave ..., not ...".
std::string mismatch_text(const Model& model, const Mismatch& mismatch);

}  // namespace hawk::tensorcore
