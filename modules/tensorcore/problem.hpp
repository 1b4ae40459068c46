// A Gemm whose operands have been checked, and given the dimensions of matrices.
#pragma once

#include "modules/tensorcore/matmul.hpp"
#include "modules/tensorcore/recipe.hpp"

namespace hawk::tensorcore {

/// Unless a recipe says otherwise, a library's fp32 scales each cover this many products.
inline constexpr std::size_t library_scale_block = 128;

struct Problem {
  /// Throws a usage error.
  explicit Problem(const Gemm& gemm);

  /// The product of the first matrices' last rows and first columns, of which a causal mask hides
  /// least.
  Problem window(std::size_t side) const;
  /// Gives an array of the result's shape the axes that vectors lack.
  Tensor as_matrices(Tensor array) const;
  /// Whether more than the instruction's own steps are taken.
  bool has_epilogue(const Recipe& recipe) const;
  /// Whether the library's scales change along K.
  bool has_block_scales() const;
  std::size_t depth() const { return a.words.shape.back(); }

  Factor a, b;
  std::optional<Tensor> c, bias;
  /// A library's fp32 scales, with a row for each of A's or a column for each of B's.
  std::optional<Tensor> scale_a, scale_b;
  std::optional<float> alpha, beta;
  bool is_a_vector, is_b_vector;
  Shape shape;         ///< With both axes of a matrix.
  Shape result_shape;  ///< Without those that vectors lack.
};

/// The same window of an array that broadcasts to the result.
Tensor window_of(const Tensor& array, std::size_t rows, std::size_t columns);

/// The accumulator's format, for a GPU or else for all.
Format accumulator_of(const Gemm& gemm, const Problem& problem, const Profile* gpu);
/// Those of a GPU's modes that take the operands and their scales.
std::vector<Mode> modes_for(const Profile& gpu, const Factor& a, const Factor& b,
                            Format accumulator);
/// Throws a usage error that says what the GPU has. For two formats, the evidence is that of the
/// pair.
Mode choose_mode(const Profile& gpu, const Factor& a, const Factor& b, Format accumulator,
                 std::string_view instruction);

/// The result has the shape `problem.shape`.
Tensor run_recipe(const Problem& problem, const Model& model, const Recipe& recipe, Format output,
                  const Execution& execution);

}  // namespace hawk::tensorcore
