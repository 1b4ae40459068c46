#include <algorithm>
#include <bit>

#include "modules/tensorcore/block.hpp"
#include "modules/tensorcore/default_floats.hpp"
#include "modules/tensorcore/reference.hpp"

namespace hawk::tensorcore {
namespace {

double load_double(const Matrix& matrix, std::size_t row, std::size_t column) {
  double value = 0;
  std::memcpy(&value, matrix.at(row, column), sizeof value);
  return value;
}

void add_by_reference(double a, const double* b, double* sums, std::size_t count) {
  const auto word = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  for (std::size_t i = 0; i < count; ++i) {
    sums[i] = std::bit_cast<double>(fused_multiply_add(word(a), word(b[i]), word(sums[i])));
  }
}

}  // namespace

std::size_t compute_fp64(const Block& block, const TileCode* code) {
  constexpr std::size_t stretch = 16;
  const DefaultFloats environment;
  const bool is_fast = code && code->add_fused;
  const auto add = is_fast ? code->add_fused : add_by_reference;
  const std::size_t width = is_fast ? pieces(block.columns, tile_side) * tile_side : block.columns;
  std::vector<double> sums(block.rows * width), of_b(stretch * width);
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t column = 0; column < block.columns; ++column)
      sums[row * width + column] = load_double(block.c, row, column);
  }
  for (std::size_t start = 0; start < block.depth; start += stretch) {
    block.poll();
    const std::size_t count = std::min(stretch, block.depth - start);
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t column = 0; column < block.columns; ++column)
        of_b[k * width + column] = load_double(block.b_transposed.words, column, start + k);
    }
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t k = 0; k < count; ++k)
        add(load_double(block.a.words, row, start + k), &of_b[k * width], &sums[row * width],
            width);
    }
  }
  std::ranges::replace_if(
      sums, [](double sum) { return __builtin_isnan(sum); }, std::bit_cast<double>(fp64_nan));
  for (std::size_t row = 0; row < block.rows; ++row) {
    std::memcpy(block.d.data() + (block.corner + row * block.row_length) * sizeof(double),
                &sums[row * width], block.columns * sizeof(double));
  }
  return is_fast ? 0 : block.rows * block.columns;
}

}  // namespace hawk::tensorcore
