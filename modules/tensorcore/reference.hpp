// The arithmetic of each scheme, in integers and as plainly as possible. It defines the results.
#pragma once

#include "modules/tensorcore/schemes.hpp"

namespace hawk::tensorcore {

using Words = std::span<const std::uint32_t>;

/// A row of A or a column of B.
struct Line {
  Format format;
  Words words;
  Format scale_format = Format::ue8m0;
  Words scales{};  ///< There is one for each `block` words. Without any, every scale is 1.
  std::size_t block = scale_block;
};

/// `dot`, for a model and lengths that have been checked.
std::uint32_t reference_dot(const Model& model, const Line& a, const Line& b, std::uint32_t c);

inline std::uint32_t reference_dot(const Model& model, Words a, Words b, std::uint32_t c) {
  return reference_dot(model, Line{model.input, a}, Line{model.input, b}, c);
}

/// The one NaN that the scheme `fused` gives. Which one a GPU gives is not known.
inline constexpr std::uint64_t fp64_nan = ~0ULL >> 1;

/// IEEE 754's fused multiply-add of fp64 words.
std::uint64_t fused_multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c);

}  // namespace hawk::tensorcore
