#include "modules/tensorcore/problem.hpp"

#include <algorithm>

#include "util/format.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

[[noreturn]] void refuse_problem(const std::string& why) {
  throw Error(ErrorKind::usage, why);
}

// Where a factor has K and where its lines, counted from the end.
struct Axes {
  const char* scales_name;
  std::size_t depth, lines;
};
constexpr Axes of_a{"scale_a", 1, 2}, of_b{"scale_b", 2, 1};

std::size_t length_of(const Tensor& array, std::size_t back) {
  return array.shape[array.shape.size() - back];
}

Tensor as_factor(const char* name, const Tensor& given, const Axes& axes) {
  check_tensor(name, given);
  if (given.shape.empty()) refuse_problem(std::string(name) + " needs at least one dimension");
  return given.shape.size() == 1 ? with_axis(given, axes.lines) : given;
}

void add_block_scales(Factor& factor, Tensor scales, const Axes& axes) {
  // NumPy and PyTorch know NVFP4's scales only as e4m3.
  if (scales.format == Format::e4m3) scales.format = Format::ue4m3;
  if (!is_scale(scales.format)) {
    refuse_problem(format_text("{} is {}; scales are fp32, ue8m0 or ue4m3", axes.scales_name,
                               to_string(scales.format)));
  }
  if (scales.shape.size() == 1) scales = with_axis(scales, axes.lines);
  const std::size_t depth = length_of(factor.words, axes.depth);
  const bool is_wide =
      scales.format == Format::ue8m0 &&
      (scales.shape.empty() || length_of(scales, axes.depth) != pieces(depth, bundle_length) ||
       depth <= bundle_length);
  factor.block = is_wide ? scale_block : bundle_length;
  Shape wanted = factor.words.shape;
  wanted[wanted.size() - axes.depth] = pieces(depth, factor.block);
  if (scales.shape != wanted) {
    refuse_problem(format_text("{} has shape {}, but a scale for each {} along K makes {}",
                               axes.scales_name, shape_text(scales.shape), factor.block,
                               shape_text(wanted)));
  }
  factor.scales = std::move(scales);
}

// A scale may serve all lines, one, or a block of them.
Tensor library_scales(Tensor scales, const Tensor& factor, const Axes& axes) {
  if (scales.shape.empty()) scales = with_axis(scales, 1);
  if (scales.shape.size() == 1) scales = with_axis(scales, axes.depth);
  const std::size_t lines = length_of(factor, axes.lines), own = length_of(scales, axes.lines);
  if (own == 1 || own == lines) return scales;
  if (own != pieces(lines, library_scale_block)) {
    refuse_problem(
        format_text("{} has shape {}, and needs one scale for all {} {}, for each, or for each {}",
                    axes.scales_name, shape_text(scales.shape), lines,
                    axes.lines == 2 ? "rows" : "columns", library_scale_block));
  }
  const std::size_t axis = scales.shape.size() - axes.lines;
  Shape shape = scales.shape;
  scales = with_axis(scales, axes.lines);
  scales.shape[axis + 1] = library_scale_block;
  scales = contiguous(scales);
  shape[axis] = own * library_scale_block;
  scales.shape = shape;
  return sliced(scales, axes.lines, 0, lines);
}

std::optional<Tensor> take_scales(const std::optional<Tensor>& given, Factor& factor,
                                  const Axes& axes, Shape result) {
  if (!given) return std::nullopt;
  check_tensor(axes.scales_name, *given);
  if (given->format != Format::fp32) {
    add_block_scales(factor, *given, axes);
    return std::nullopt;
  }
  Tensor scales = library_scales(*given, factor.words, axes);
  result[result.size() - axes.depth] = length_of(scales, axes.depth);
  check_broadcast(axes.scales_name, scales, result);
  return scales;
}

Tensor first_matrix(Tensor array) {
  while (array.shape.size() < 2) array = with_axis(array, array.shape.size() + 1);
  const Strides strides = strides_of(array);
  return {array.format, array.data, Shape(array.shape.end() - 2, array.shape.end()),
          Strides(strides.end() - 2, strides.end()), array.owner};
}

bool takes(const Mode& mode, const Factor& a) {
  if (!a.scales) return !takes_scales(mode.model.scheme);
  if (mode.model.scheme == Scheme::bundled) return true;
  return mode.model.scheme == Scheme::scaled && a.scales->format == Format::ue8m0 &&
         a.block == scale_block;
}

Format input_of(const Factor& factor) {
  return factor.words.format == Format::fp32 ? Format::tf32 : factor.words.format;
}

// One instruction takes two formats if it treats them alike.
bool takes_pair(const Profile& gpu, const Mode& mode, Format b) {
  Model for_b = mode.model;
  for_b.input = b;
  return can_pair(mode.model.input, b) && std::ranges::any_of(gpu.modes, [&](const Mode& other) {
           return other.model == for_b && other.instruction == mode.instruction;
         });
}

}  // namespace

Tensor window_of(const Tensor& array, std::size_t rows, std::size_t columns) {
  const Tensor matrix = first_matrix(array);
  rows = std::min(rows, matrix.shape[0]);
  return sliced(sliced(matrix, 2, matrix.shape[0] - rows, rows), 1, 0,
                std::min(columns, matrix.shape[1]));
}

Problem::Problem(const Gemm& gemm)
    : a(as_factor("A", gemm.a, of_a)),
      b(as_factor("B", gemm.b, of_b)),
      alpha(gemm.alpha),
      beta(gemm.beta),
      is_a_vector(gemm.a.shape.size() == 1),
      is_b_vector(gemm.b.shape.size() == 1),
      shape(product_shape(a.words, b.words)),
      result_shape(shape) {
  if (is_a_vector) result_shape.erase(result_shape.end() - 2);
  if (is_b_vector) result_shape.pop_back();
  const auto addend = [&](const char* name,
                          const std::optional<Tensor>& given) -> std::optional<Tensor> {
    if (!given) return std::nullopt;
    check_tensor(name, *given);
    check_broadcast(name, *given, result_shape);
    return as_matrices(*given);
  };
  c = addend("C", gemm.c);
  bias = addend("the bias", gemm.bias);
  if (beta && *beta != 0 && !c) refuse_problem("beta multiplies C, and there is no C");
  scale_a = take_scales(gemm.scale_a, a, of_a, shape);
  scale_b = take_scales(gemm.scale_b, b, of_b, shape);
  const auto kind = [](const Factor& factor) {
    return factor.scales ? std::pair(factor.scales->format, factor.block)
                         : std::pair(Format::fp32, std::size_t{0});
  };
  if (kind(a) != kind(b))
    refuse_problem("A and B need block scales of one format, for blocks of one length");
}

Problem Problem::window(std::size_t side) const {
  constexpr auto all = static_cast<std::size_t>(-1);
  Problem part = *this;
  const auto cut = [](std::optional<Tensor>& array, std::size_t rows, std::size_t columns) {
    if (array) array = window_of(*array, rows, columns);
  };
  part.a.words = window_of(a.words, side, all);
  part.b.words = window_of(b.words, all, side);
  for (auto* each : {&part.a.scales, &part.scale_a}) cut(*each, side, all);
  for (auto* each : {&part.b.scales, &part.scale_b}) cut(*each, all, side);
  for (auto* each : {&part.c, &part.bias}) cut(*each, side, side);
  part.shape = part.result_shape = product_shape(part.a.words, part.b.words);
  return part;
}

Tensor Problem::as_matrices(Tensor array) const {
  if (is_b_vector) array = with_axis(array, 1);
  return is_a_vector && !array.shape.empty() ? with_axis(array, 2) : array;
}

bool Problem::has_epilogue(const Recipe& recipe) const {
  return alpha || beta || bias || scale_a || scale_b || recipe.split_k > 1 || recipe.is_sliced ||
         recipe.promote != 0 || recipe.adds_c_last;
}

bool Problem::has_block_scales() const {
  return (scale_a && length_of(*scale_a, of_a.depth) > 1) ||
         (scale_b && length_of(*scale_b, of_b.depth) > 1);
}

Format accumulator_of(const Gemm& gemm, const Problem& problem, const Profile* gpu) {
  if (gemm.accumulate) return *gemm.accumulate;
  if (is_integer(gemm.a.format)) return Format::int32;
  if (gemm.a.format == Format::fp64) return Format::fp64;
  // A library accumulates in fp32 whatever its output is. The bare instruction's output is its
  // accumulator.
  const bool is_half = gemm.output == Format::fp16 &&
                       !problem.has_epilogue(parse_recipe(gemm.recipe)) &&
                       (!gpu || !modes_for(*gpu, problem.a, problem.b, Format::fp16).empty());
  return is_half ? Format::fp16 : Format::fp32;
}

std::vector<Mode> modes_for(const Profile& gpu, const Factor& a, const Factor& b,
                            Format accumulator) {
  std::vector<Mode> modes = gpu.modes;
  std::erase_if(modes, [&](const Mode& mode) {
    return mode.model.input != input_of(a) || mode.model.output != accumulator || !takes(mode, a) ||
           !takes_pair(gpu, mode, input_of(b));
  });
  return modes;
}

Mode choose_mode(const Profile& gpu, const Factor& a, const Factor& b, Format accumulator,
                 std::string_view instruction) {
  Mode mode = gpu.mode(input_of(a), accumulator, instruction);
  const auto fitting = modes_for(gpu, a, b, accumulator);
  if (!takes(mode, a) || !takes_pair(gpu, mode, input_of(b))) {
    if (fitting.empty() || !instruction.empty()) {
      const auto scales =
          a.scales ? format_text("with {} scales for each {}", to_string(a.scales->format), a.block)
                   : "without block scales";
      refuse_problem(format_text("{} does not multiply {} by {}{}{}", gpu.name,
                                 to_string(input_of(a)), to_string(input_of(b)),
                                 takes(mode, a) ? "" : " " + scales,
                                 instruction.empty() ? "" : " by " + mode.instruction));
    }
    mode = fitting.front();
  }
  // AMD's pairs were measured. NVIDIA's mostly follow from other models, and those of `split` from
  // none.
  const Scheme scheme = mode.model.scheme;
  if (input_of(a) != input_of(b) && has_own_rounding(scheme) && mode.evidence != "none") {
    mode.evidence = scheme == Scheme::split ? "none" : "model";
  }
  return mode;
}

}  // namespace hawk::tensorcore
