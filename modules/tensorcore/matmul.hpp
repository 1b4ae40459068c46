// The instruction's own product, with K walked in order.
#pragma once

#include "modules/tensorcore/tensors.hpp"
#include "modules/tensorcore/tiles.hpp"

namespace hawk::tensorcore {

/// A or B, with the scales that the instruction applies to it.
struct Factor {
  Factor(Tensor its_words) : words(std::move(its_words)) {}

  Tensor words;
  /// They have the shape of the words, but for one scale for each `block` along K.
  std::optional<Tensor> scales;
  std::size_t block = scale_block;
};

/// The answer of `multiply`.
struct Product {
  Tensor d;
  std::size_t by_reference = 0;  ///< The number of elements that took the reference path.
};

/// The shape of A x B. Throws a usage error if there is no such product.
Shape product_shape(const Tensor& a, const Tensor& b);

/// Runs `matmul` with the given vector code, or on the reference path if `code` is null.
Product multiply(const Model& model, const Factor& a, const Factor& b,
                 const std::optional<Tensor>& c, const Execution& execution, const TileCode* code);
/// The same with the code that the execution asks for.
Tensor multiply(const Model& model, const Factor& a, const Factor& b,
                const std::optional<Tensor>& c, const Execution& execution);

}  // namespace hawk::tensorcore
