// What each scheme reads of a model.
#pragma once

#include "modules/tensorcore/formats.hpp"

namespace hawk::tensorcore {

inline constexpr int largest_group = 64;
/// What a staged scheme keeps of its sum, beyond `fraction_bits`. It keeps one more of the
/// products.
inline constexpr int staged_extra_bits = 7;
/// How many more bits RDNA keeps below the accumulator's exponent than below a product's.
inline constexpr int rdna_extra_bits = 2;
/// The products in one exact sum of the scheme `bundled`, and those with one scale in `scaled`.
inline constexpr std::size_t bundle_length = 16, scale_block = 32;

/// Returns the number of products in one step. A dot product may be split at any multiple of it.
constexpr std::size_t step_of(const Model& model) {
  if (model.scheme == Scheme::floored_swapped) return 16;
  return model.scheme == Scheme::split ? 2 * model.group : model.group;
}

constexpr bool takes_scales(Scheme scheme) {
  return scheme == Scheme::scaled || scheme == Scheme::bundled;
}

constexpr bool is_floored(Scheme scheme) {
  return scheme == Scheme::floored || scheme == Scheme::floored_swapped;
}

/// Whether the scheme reads `result_bits`, `rounding` and `min_exponent`.
constexpr bool has_own_rounding(Scheme scheme) {
  return scheme == Scheme::chain || scheme == Scheme::split || takes_scales(scheme);
}

/// Whether the scheme reads `fraction_bits`.
constexpr bool aligns(Scheme scheme) {
  return scheme != Scheme::exact && scheme != Scheme::pairwise && scheme < Scheme::wrapping;
}

/// The products in a bundle of a floored scheme. A group has one or two bundles.
constexpr std::size_t floored_bundle(const Model& model) {
  return layout_of(model.input).bits > 8 ? 2 : 4;
}

/// Where `floored_swapped` takes its k-th product from. The swap is its own inverse.
constexpr std::size_t swapped(std::size_t k) {
  return (k & ~std::size_t{12}) | ((k & 4) << 1) | ((k & 8) >> 1);
}

/// Throws a usage error unless every parameter is within its limits.
void check_model(const Model& model);

}  // namespace hawk::tensorcore
