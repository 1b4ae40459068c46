// Follows a recipe. Every operation around the instruction is IEEE 754's, in fp32.
#include <algorithm>
#include <bit>

#include "modules/tensorcore/default_floats.hpp"
#include "modules/tensorcore/problem.hpp"
#include "util/format.hpp"

namespace hawk::tensorcore {
namespace {

using Floats = std::vector<float>;
using Reduce = Recipe::Reduce;

// The sum is rounded to an odd double, so that rounding it again gives what rounding once would.
float fused(float a, float b, float c) {
  const double product = static_cast<double>(a) * b, sum = product + c, addend = sum - product;
  const double error = (product - (sum - addend)) + (c - addend);
  auto bits = std::bit_cast<std::uint64_t>(sum);
  if (__builtin_isfinite(sum) && error != 0 && bits % 2 == 0)
    bits += (error > 0) == (sum > 0) ? 1 : -1;
  return static_cast<float>(std::bit_cast<double>(bits));
}

Floats floats_of(const Tensor& array) {
  Floats values(array.size());
  auto next = values.begin();
  for_each_word(array, [&, bytes = size_of(array.format)](const std::byte* at) {
    const auto word = load_word(at, bytes);
    *next++ = array.format == Format::fp32 ? std::bit_cast<float>(word)
                                           : static_cast<float>(to_double(array.format, word));
  });
  return values;
}

// An output of eight bits or fewer saturates.
std::uint32_t output_word(Format format, float value) {
  if (size_of(format) > 1 || __builtin_isnan(value)) return to_word(format, value);
  const double most = to_double(format, layout_of(format).beyond() - 1);
  return to_word(format, std::clamp<double>(value, -most, most));
}

Tensor rounded_to_tf32(const Tensor& array, Recipe::Tf32 how) {
  const NewTensor made(array.format, array.shape);
  std::size_t position = 0;
  for_each_word(array, [&](const std::byte* at) {
    const auto word = load_word<std::uint32_t>(at);
    const std::uint32_t half = how == Recipe::Tf32::rna ? 0x1000 : 0xfff + ((word >> 13) & 1);
    made.set(position++,
             __builtin_isfinite(std::bit_cast<float>(word)) ? (word + half) & ~0x1fffU : word);
  });
  return made.tensor();
}

// K is the axis that is `back` from the end.
Factor part_of(Factor factor, std::size_t back, std::size_t start, std::size_t count) {
  factor.words = sliced(factor.words, back, start, count);
  if (factor.scales)
    factor.scales = sliced(*factor.scales, back, start / factor.block, pieces(count, factor.block));
  return factor;
}

// Keeps the first or the second 32 of each 64 along K.
Tensor half_of(const Tensor& words, std::size_t back, std::size_t which) {
  constexpr std::size_t half = 32;
  const std::size_t axis = words.shape.size() - back, depth = words.shape[axis],
                    bytes = size_of(words.format);
  Shape shape = words.shape;
  shape[axis] = depth / (2 * half) * half +
                std::min(half, depth % (2 * half) - std::min(depth % (2 * half), which * half));
  const NewTensor made(words.format, shape);
  std::byte* to = made.data();
  std::size_t position = 0;
  for_each_word(words, [&, step = back == 1 ? 1 : words.shape.back()](const std::byte* from) {
    if (position++ / step % depth / half % 2 == which) to = std::copy_n(from, bytes, to);
  });
  return made.tensor();
}

class RecipeRun {
 public:
  RecipeRun(const Problem& problem, const Model& model, const Recipe& recipe, Format output,
            const Execution& execution)
      : problem_(problem), model_(model), recipe_(recipe), output_(output), execution_(execution) {
    if (model.input != Format::tf32 || recipe.tf32 == Recipe::Tf32::cut ||
        size_of(b_.words.format) != 4)
      return;
    a_.words = rounded_to_tf32(a_.words, recipe.tf32);
    b_.words = rounded_to_tf32(b_.words, recipe.tf32);
  }

  Tensor run() const {
    check();
    if (!problem_.has_epilogue(recipe_)) {
      Tensor d = multiply(model_, a_, b_, problem_.c, execution_);
      return output_ == model_.output ? d : to_output(floats_of(d));
    }
    const std::size_t depth = problem_.depth(),
                      length = recipe_.split_k == 1 ? depth : recipe_.part_length(depth);
    const bool is_in_place = recipe_.reduce == Reduce::in_place;
    Floats total = partial_sum(0, std::min(length, depth));
    if (is_in_place) total = rounded(epilogue(std::move(total)));
    for (std::size_t start = length; start < depth; start += length) {
      const Floats part = partial_sum(start, std::min(length, depth - start));
      if (is_in_place) {
        total = rounded(scaled_sum(part, total));
      } else {
        total = sum_of(std::move(total), part);
      }
    }
    if (!is_in_place) total = epilogue(std::move(total));
    return to_output(total);
  }

 private:
  std::size_t promotion() const {
    return recipe_.promote == 0 && problem_.has_block_scales() ? library_scale_block
                                                               : recipe_.promote;
  }

  void check() const {
    const auto require = [](bool holds, const std::string& rule) {
      if (!holds) throw Error(ErrorKind::usage, rule);
    };
    if (model_.output == Format::int32 || model_.output == Format::fp64) {
      require(!problem_.has_epilogue(recipe_) && output_ == model_.output,
              format_text("a product in {} takes no recipe, scales, alpha, beta or bias, and has "
                          "no other output format",
                          to_string(model_.output)));
      return;
    }
    require(output_ < Format::ue8m0 && output_ != Format::tf32,
            format_text("{} is no output format for floats", to_string(output_)));
    require(!recipe_.is_sliced || (!a_.scales && promotion() == 0),
            "a sliced recipe takes neither block scales nor promotion");
    const std::size_t block = problem_.has_block_scales() ? promotion() : a_.scales ? a_.block : 1;
    require((recipe_.split_k == 1 || recipe_.part_length(problem_.depth()) % block == 0) &&
                promotion() % block == 0,
            format_text("the recipe divides K within a block of {} that has one scale", block));
    if (!problem_.has_block_scales()) return;
    const auto blocks = pieces(problem_.depth(), block);
    for (const auto own : {problem_.scale_a ? problem_.scale_a->shape.back() : 1,
                           problem_.scale_b ? problem_.scale_b->shape.end()[-2] : 1}) {
      require(own == 1 || own == blocks,
              format_text("there are {} scales along K, but one for each {} makes {}", own, block,
                          blocks));
    }
  }

  Floats expanded(const Tensor& array) const {
    return floats_of(broadcast_to(array, problem_.shape));
  }

  // The scales of one block along K, for each element of the result.
  Floats scales_of(const std::optional<Tensor>& scales, std::size_t back, std::size_t block) const {
    if (!scales) return Floats(Tensor{.shape = problem_.shape}.size(), 1);
    return expanded(
        sliced(*scales, back, std::min(block, scales->shape[scales->shape.size() - back] - 1), 1));
  }

  Floats chain(const Factor& a, const Factor& b) const {
    return floats_of(multiply(model_, a, b, std::nullopt, execution_));
  }

  static Floats sum_of(Floats total, const Floats& part) {
    std::ranges::transform(total, part, total.begin(), std::plus());
    return total;
  }

  Floats promoted_sum(std::size_t start, std::size_t count) const {
    Floats total(Tensor{.shape = problem_.shape}.size());
    for (std::size_t k = start; k < start + count; k += promotion()) {
      const std::size_t length = std::min(promotion(), start + count - k);
      const Floats part = chain(part_of(a_, 1, k, length), part_of(b_, 2, k, length));
      if (!problem_.has_block_scales()) {
        total = sum_of(std::move(total), part);
        continue;
      }
      const Floats of_a = scales_of(problem_.scale_a, 1, k / promotion()),
                   of_b = scales_of(problem_.scale_b, 2, k / promotion());
      for (std::size_t i = 0; i < total.size(); ++i) {
        total[i] = recipe_.scales_in_turn ? fused(part[i] * of_a[i], of_b[i], total[i])
                                          : fused(of_a[i] * of_b[i], part[i], total[i]);
      }
    }
    return total;
  }

  // One part of K, as its kernel hands it on.
  Floats partial_sum(std::size_t start, std::size_t count) const {
    const Factor a = part_of(a_, 1, start, count), b = part_of(b_, 2, start, count);
    const auto slice = [&](std::size_t which) {
      return chain(half_of(a.words, 1, which), half_of(b.words, 2, which));
    };
    Floats sum = promotion() != 0    ? promoted_sum(start, count)
                 : recipe_.is_sliced ? sum_of(slice(0), slice(1))
                                     : chain(a, b);
    return recipe_.reduce == Reduce::output_type ? rounded(std::move(sum)) : sum;
  }

  // Returns alpha * sums + addends, where the scales that hold for all of K are part of alpha.
  // Without addends there is no addition, which could change the sign of a zero.
  Floats scaled_sum(Floats sums, const Floats& addends) const {
    Floats factors(sums.size(), problem_.alpha.value_or(1));
    if ((problem_.scale_a || problem_.scale_b) && !problem_.has_block_scales()) {
      const Floats of_a = scales_of(problem_.scale_a, 1, 0),
                   of_b = scales_of(problem_.scale_b, 2, 0);
      Floats& scaled = recipe_.scales_in_turn ? sums : factors;
      for (std::size_t i = 0; i < sums.size(); ++i) scaled[i] = scaled[i] * of_a[i] * of_b[i];
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] = addends.empty() ? factors[i] * sums[i] : fused(factors[i], sums[i], addends[i]);
    }
    return sums;
  }

  Floats epilogue(Floats sums) const {
    const float beta = problem_.beta.value_or(1);
    Floats addends = problem_.c && beta != 0 ? expanded(*problem_.c) : Floats();
    for (float& each : addends) each *= beta;
    sums = scaled_sum(std::move(sums), addends);
    if (!problem_.bias) return sums;
    return sum_of(recipe_.rounds_before_bias ? rounded(std::move(sums)) : std::move(sums),
                  expanded(*problem_.bias));
  }

  Floats rounded(Floats values) const {
    if (output_ == Format::fp32) return values;
    for (float& each : values)
      each = static_cast<float>(to_double(output_, output_word(output_, each)));
    return values;
  }

  Tensor to_output(const Floats& values) const {
    const NewTensor d(output_, problem_.shape);
    for (std::size_t i = 0; i < values.size(); ++i) d.set(i, output_word(output_, values[i]));
    return d.tensor();
  }

  const Problem& problem_;
  const Model& model_;
  const Recipe& recipe_;
  const Format output_;
  const Execution& execution_;
  Factor a_ = problem_.a, b_ = problem_.b;
};

}  // namespace

Tensor run_recipe(const Problem& problem, const Model& model, const Recipe& recipe, Format output,
                  const Execution& execution) {
  const DefaultFloats environment;
  return RecipeRun(problem, model, recipe, output, execution).run();
}

Tensor gemm(const Profile& gpu, const Gemm& product, const Execution& execution) {
  const Problem problem(product);
  const Format accumulator = accumulator_of(product, problem, &gpu);
  const Mode mode = choose_mode(gpu, problem.a, problem.b, accumulator, product.instruction);
  Tensor d = run_recipe(problem, mode.model, parse_recipe(product.recipe),
                        product.output.value_or(accumulator), execution);
  d.shape = problem.result_shape;
  return d;
}

}  // namespace hawk::tensorcore
