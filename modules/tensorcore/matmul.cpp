// Checks the operands of a product, and shares its blocks among threads.
#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "modules/tensorcore/block.hpp"
#include "modules/tensorcore/reference.hpp"
#include "util/parallel.hpp"

namespace hawk::tensorcore {
namespace {

// Fewer multiplications than this are not worth waking a thread for.
constexpr double work_per_thread = 1 << 19;

[[noreturn]] void refuse_operands(const std::string& why) {
  throw Error(ErrorKind::usage, why);
}

void check_array(const std::string& name, const Tensor& array, Format format, const char* role) {
  const bool has_its_words = format == Format::tf32 && array.format == Format::fp32;
  if (array.format != format && !has_its_words) {
    refuse_operands(name + " is " + std::string(to_string(array.format)) + ", but the " + role +
                    " format is " + std::string(to_string(format)));
  }
  if (!array.strides.empty() && array.strides.size() != array.shape.size())
    refuse_operands(name + " needs one stride for each dimension");
  if (!array.data && array.size() != 0) refuse_operands(name + " has no data");
}

Shape result_shape(const Tensor& a, const Tensor& b) {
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

void check_addend(const Tensor& c, const Shape& shape) {
  bool fits = c.shape.size() <= shape.size();
  for (std::size_t back = 1; fits && back <= c.shape.size(); ++back) {
    const std::size_t length = c.shape[c.shape.size() - back];
    fits = length == 1 || length == shape[shape.size() - back];
  }
  if (fits) return;
  refuse_operands("C has shape " + shape_text(c.shape) +
                  ", which does not broadcast to the result's " + shape_text(shape));
}

// An operand that is broadcast to the result's dimensions.
class Operand {
 public:
  Operand(const Tensor& array, const Shape& result)
      : first_(static_cast<const std::byte*>(array.data)),
        batch_(result.data(), result.size() - 2),
        strides_(result.size()) {
    const auto own = strides_of(array);
    for (std::size_t axis = 0; axis < own.size(); ++axis)
      strides_[result.size() - own.size() + axis] = array.shape[axis] == 1 ? 0 : own[axis];
    if (array.size() == 0) strides_.assign(result.size(), 0);
  }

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
  std::size_t height = largest_block_side, width = largest_block_side;
};

unsigned threads_for(const Execution& execution, double work) {
  const double wanted = execution.threads ? execution.threads : default_threads();
  return static_cast<unsigned>(std::max(1.0, std::min({wanted, work / work_per_thread, 1024.0})));
}

}  // namespace

Product multiply(const Model& model, const Tensor& a, const Tensor& b,
                 const std::optional<Tensor>& c, const Execution& execution, const TileCode* code) {
  check_model(model);
  check_array("A", a, model.input, "input");
  check_array("B", b, model.input, "input");
  const Shape shape = result_shape(a, b);
  static constexpr std::uint32_t zero = 0;
  Tensor addend = c.value_or(Tensor{model.output, &zero});
  check_array("C", addend, addend.format == Format::fp16 ? Format::fp16 : model.output, "output");
  check_addend(addend, shape);
  if (addend.format != model.output) addend = convert(addend, model.output);

  const NewTensor d(model.output, shape);
  const std::size_t size = d.tensor().size(), depth = a.shape.back();
  if (size == 0) return {d.tensor()};
  if (aligns(model.scheme) && model.fraction_bits > most_fast_fraction_bits) code = nullptr;
  const std::size_t m = shape.end()[-2], n = shape.back(), matrices = size / (m * n);
  const double work = static_cast<double>(size) * static_cast<double>(depth) * (code ? 1 : 64);
  const unsigned threads = threads_for(execution, work);
  const Grid grid(matrices, m, n, threads);
  const Operand of_a(a, shape), of_b(b, shape), of_c(addend, shape);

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
    Matrix b_transposed = of_b.from(number, 0, column);
    std::swap(b_transposed.down, b_transposed.across);
    by_reference +=
        compute({model, std::min(grid.height, m - row), std::min(grid.width, n - column), depth,
                 of_a.from(number, row, 0), b_transposed, of_c.from(number, row, column), d,
                 (number * m + row) * n + column, n, poll},
                code);
  });
  return {d.tensor(), by_reference};
}

Tensor matmul(const Model& model, const Tensor& a, const Tensor& b, const std::optional<Tensor>& c,
              const Execution& execution) {
  const auto codes = tile_codes();
  const bool is_fast = !execution.reference && !codes.empty();
  return multiply(model, a, b, c, execution, is_fast ? codes.data() : nullptr).d;
}

}  // namespace hawk::tensorcore
