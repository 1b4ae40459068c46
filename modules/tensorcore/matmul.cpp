// Checks the operands of a product, and shares its blocks among threads.
#include "modules/tensorcore/matmul.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "modules/tensorcore/block.hpp"
#include "util/parallel.hpp"

namespace hawk::tensorcore {
namespace {

// Fewer multiplications than this are not worth waking a thread for.
constexpr double work_per_thread = 1 << 19;

[[noreturn]] void refuse_operands(const std::string& why) {
  throw Error(ErrorKind::usage, why);
}

void check_format(const char* name, const Tensor& array, bool fits, const char* role,
                  Format format) {
  check_tensor(name, array);
  if (fits) return;
  refuse_operands(std::string(name) + " is " + std::string(to_string(array.format)) + ", but the " +
                  role + " format is " + std::string(to_string(format)));
}

Format input_format(const Tensor& array) {
  return array.format == Format::fp32 ? Format::tf32 : array.format;
}

void check_formats(const Model& model, const Tensor& a, const Tensor& b, const Tensor& c) {
  check_format("A", a, input_format(a) == model.input, "input", model.input);
  Model for_b = model;
  for_b.input = input_format(b);
  check_format("B", b, can_pair(model.input, for_b.input), "input", model.input);
  check_model(for_b);
  const bool is_widened =
      model.output == Format::fp32 && c.format >= Format::bf16 && c.format <= Format::e2m1;
  check_format("C", c, c.format == model.output || is_widened, "output", model.output);
}

// An operand that is broadcast to the result's dimensions.
class Operand {
 public:
  Operand(const Tensor& array, const Shape& result)
      : first_(static_cast<const std::byte*>(array.data)),
        batch_(result.data(), result.size() - 2),
        strides_(broadcast_strides(array, result.size())) {}

  Matrix from(std::size_t number, std::size_t row, std::size_t column) const {
    Matrix matrix{first_ + offset_of(number, batch_, strides_), strides_.end()[-2],
                  strides_.back()};
    matrix.first = matrix.at(row, column);
    return matrix;
  }

 private:
  const std::byte* first_;
  std::span<const std::size_t> batch_;
  Strides strides_;
};

// A factor as the blocks read it, which for B is transposed.
class Sides {
 public:
  Sides(const Factor& factor, const Shape& result, bool is_b)
      : factor_(factor),
        is_b_(is_b),
        words_(factor.words, result),
        scales_(factor.scales.value_or(Tensor()), result) {}

  Side from(std::size_t number, std::size_t line) const {
    return {input_format(factor_.words), lines(words_, number, line),
            factor_.scales ? factor_.scales->format : Format::ue8m0,
            factor_.scales ? lines(scales_, number, line) : Matrix{}, factor_.block};
  }

 private:
  Matrix lines(const Operand& operand, std::size_t number, std::size_t line) const {
    if (!is_b_) return operand.from(number, line, 0);
    const Matrix matrix = operand.from(number, 0, line);
    return {matrix.first, matrix.across, matrix.down};
  }

  const Factor& factor_;
  bool is_b_;
  Operand words_, scales_;
};

// How each matrix of the result is cut into blocks.
struct Grid {
  Grid(std::size_t matrices, std::size_t m, std::size_t n, std::size_t threads)
      : rows(m), columns(n) {
    // Smaller blocks need more unpacking, but too few blocks leave threads idle at the end.
    while (threads > 1 && matrices * blocks() < 8 * threads && std::max(height, width) > 32)
      (height > width ? height : width) /= 2;
  }

  std::size_t across() const { return (columns + width - 1) / width; }
  std::size_t blocks() const { return (rows + height - 1) / height * across(); }

  std::size_t rows, columns;
  std::size_t height = most_block_rows, width = most_block_columns;
};

unsigned threads_for(const Execution& execution, double work) {
  const double wanted = execution.threads ? execution.threads : default_threads();
  return static_cast<unsigned>(std::max(1.0, std::min({wanted, work / work_per_thread, 1024.0})));
}

bool is_one_matrix(const Tensor& array) {
  return std::all_of(array.shape.begin(), array.shape.end() - 2,
                     [](std::size_t length) { return length == 1; });
}

Factor with_one_matrix(Factor factor) {
  factor.words = as_matrix(factor.words);
  if (factor.scales) factor.scales = as_matrix(*factor.scales);
  return factor;
}

Product multiply_blocks(const Model& model, const Factor& a, const Factor& b, const Tensor& addend,
                        const Shape& shape, const Execution& execution, const TileCode* code) {
  const NewTensor d(model.output, shape);
  const std::size_t size = d.tensor().size(), depth = a.words.shape.back();
  if (size == 0) return {d.tensor()};
  const std::size_t m = shape.end()[-2], n = shape.back(), matrices = size / (m * n);
  const double work = static_cast<double>(size) * static_cast<double>(depth) * (code ? 1 : 64);
  const unsigned threads = threads_for(execution, work);
  const Grid grid(matrices, m, n, threads);
  const Sides of_a(a, shape, false), of_b(b, shape, true);
  const Operand of_c(addend, shape);

  std::atomic<std::size_t> by_reference = 0;
  std::atomic<bool> is_cancelled = false;
  const std::function<void()> poll = [&, caller = ::pthread_self()] {
    if (execution.cancelled && ::pthread_self() == caller && execution.cancelled())
      is_cancelled = true;
    if (is_cancelled) throw Error(ErrorKind::cancelled, "the product was cancelled");
  };
  parallel_for(matrices * grid.blocks(), threads, [&](std::size_t index) {
    const std::size_t number = index / grid.blocks(), place = index % grid.blocks();
    const std::size_t row = place / grid.across() * grid.height;
    const std::size_t column = place % grid.across() * grid.width;
    by_reference +=
        compute({model, std::min(grid.height, m - row), std::min(grid.width, n - column), depth,
                 of_a.from(number, row), of_b.from(number, column), of_c.from(number, row, column),
                 d, (number * m + row) * n + column, n, poll},
                code);
  });
  return {d.tensor(), by_reference};
}

}  // namespace

Shape product_shape(const Tensor& a, const Tensor& b) {
  const auto shapes = "A has shape " + shape_text(a.shape) + " and B " + shape_text(b.shape) + ": ";
  if (a.shape.size() < 2 || b.shape.size() < 2)
    refuse_operands(shapes + "each needs at least two dimensions");
  if (a.shape.back() != b.shape.end()[-2]) {
    refuse_operands(shapes + "A's " + std::to_string(a.shape.back()) +
                    " columns do not match B's " + std::to_string(b.shape.end()[-2]) + " rows");
  }
  Shape shape(std::max(a.shape.size(), b.shape.size()), 1);
  shape.end()[-2] = a.shape.end()[-2];
  shape.back() = b.shape.back();
  for (const Shape* own : {&a.shape, &b.shape}) {
    for (std::size_t back = 3; back <= own->size(); ++back) {
      const std::size_t length = (*own)[own->size() - back];
      auto& common = shape[shape.size() - back];
      if (common != 1 && length != 1 && common != length)
        refuse_operands(shapes + "their batch dimensions do not broadcast");
      if (length != 1) common = length;
    }
  }
  return shape;
}

Product multiply(const Model& model, const Factor& a, const Factor& b,
                 const std::optional<Tensor>& c, const Execution& execution, const TileCode* code) {
  check_model(model);
  static constexpr std::uint64_t zero = 0;
  Tensor addend = c.value_or(Tensor{model.output, &zero});
  check_formats(model, a.words, b.words, addend);
  const Shape shape = product_shape(a.words, b.words);
  check_broadcast("C", addend, shape);
  if (addend.format != model.output) addend = convert(addend, model.output);
  const std::size_t m = shape.end()[-2], n = shape.back();
  const bool shares_b = shape.size() > 2 && is_one_matrix(b.words);
  if (!shares_b || m >= most_block_rows || a.words.size() == 0 || n == 0) {
    return multiply_blocks(model, a, b, addend, shape, execution, code);
  }
  // B is unpacked once for each block, so a batch of few rows is taken as one matrix.
  const Factor rows = with_one_matrix(a);
  Product product =
      multiply_blocks(model, rows, with_one_matrix(b), as_matrix(broadcast_to(addend, shape)),
                      {rows.words.shape[0], n}, execution, code);
  product.d.shape = shape;
  return product;
}

Tensor multiply(const Model& model, const Factor& a, const Factor& b,
                const std::optional<Tensor>& c, const Execution& execution) {
  static const auto codes = tile_codes();
  return multiply(model, a, b, c, execution,
                  execution.reference || codes.empty() ? nullptr : codes.data())
      .d;
}

Tensor matmul(const Model& model, const Tensor& a, const Tensor& b, const std::optional<Tensor>& c,
              const Execution& execution) {
  return multiply(model, a, b, c, execution);
}

}  // namespace hawk::tensorcore
