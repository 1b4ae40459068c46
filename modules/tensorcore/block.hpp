// One thread's share of a product.
#pragma once

#include "modules/tensorcore/tensors.hpp"
#include "modules/tensorcore/tiles.hpp"

namespace hawk::tensorcore {

/// Words in two dimensions, with strides in bytes.
struct Matrix {
  const std::byte* first;
  std::ptrdiff_t down, across;

  const std::byte* at(std::size_t row, std::size_t column) const {
    return first + static_cast<std::ptrdiff_t>(row) * down +
           static_cast<std::ptrdiff_t>(column) * across;
  }
};

/// A rectangle of one result. Each matrix starts at the rectangle's corner.
struct Block {
  const Model& model;
  std::size_t rows, columns, depth;
  Matrix a, b_transposed, c;
  const NewTensor& d;
  std::size_t corner, row_length;     ///< These are measured in words of `d`.
  const std::function<void()>& poll;  ///< This callback throws to cancel the work.
};

/// Blocks with a longer side than this are no faster.
inline constexpr std::size_t largest_block_side = 256;

/// Computes the block, and returns how many elements took the reference path. If `code` is null,
/// all of them do.
std::size_t compute(const Block& block, const TileCode* code);

/// The answer of `multiply`.
struct Product {
  Tensor d;
  std::size_t by_reference = 0;  ///< The number of elements that took the reference path.
};

/// Runs `matmul` with the given vector code, or on the reference path if `code` is null.
Product multiply(const Model& model, const Tensor& a, const Tensor& b,
                 const std::optional<Tensor>& c, const Execution& execution, const TileCode* code);

}  // namespace hawk::tensorcore
