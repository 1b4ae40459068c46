#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

using Words = std::span<const std::uint32_t>;

inline constexpr int largest_group = 64;
/// What the second stage of a staged scheme keeps of the products, beyond `fraction_bits`.
inline constexpr int staged_extra_bits = 7;

/// Returns the number of products in one step. A dot product may be split at any multiple of it.
constexpr std::size_t step_of(const Model& model) {
  return model.scheme == Scheme::split ? 2 * model.group : model.group;
}

/// Whether the scheme reads `result_bits`, `rounding` and `min_exponent`.
constexpr bool has_own_rounding(Scheme scheme) {
  return scheme == Scheme::chain || scheme == Scheme::split;
}

/// Whether the scheme reads `fraction_bits`.
constexpr bool aligns(Scheme scheme) {
  return scheme != Scheme::exact && scheme != Scheme::pairwise;
}

/// Throws a usage error unless every parameter is within its limits.
void check_model(const Model& model);

/// `dot`, for a model and lengths that have been checked.
std::uint32_t reference_dot(const Model& model, Words a, Words b, std::uint32_t c);

}  // namespace hawk::tensorcore
