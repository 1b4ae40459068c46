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

/// The rows of A or the columns of B, each along K.
struct Side {
  Format format;
  Matrix words;
  Format scale_format = Format::ue8m0;
  Matrix scales{};  ///< `first` is null if there are none.
  std::size_t block = scale_block;
};

/// A rectangle of one result. Each matrix starts at the rectangle's corner.
struct Block {
  const Model& model;
  std::size_t rows, columns, depth;
  Side a, b_transposed;
  Matrix c;
  const NewTensor& d;
  std::size_t corner, row_length;     ///< These are measured in words of `d`.
  const std::function<void()>& poll;  ///< This callback throws to cancel the work.
};

/// Larger blocks are no faster.
inline constexpr std::size_t most_block_rows = 256, most_block_columns = 512;

/// Computes the block, and returns how many elements took the reference path. If `code` is null,
/// all of them do.
std::size_t compute(const Block& block, const TileCode* code);
std::size_t compute_fp64(const Block& block, const TileCode* code);

}  // namespace hawk::tensorcore
