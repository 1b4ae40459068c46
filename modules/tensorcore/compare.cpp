#include <algorithm>
#include <set>

#include "modules/tensorcore/distance.hpp"
#include "modules/tensorcore/recipe_search.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

bool is_same(const Tensor& x, const Tensor& y) {
  return std::memcmp(x.data, y.data, x.size() * size_of(x.format)) == 0;
}

class Comparer {
 public:
  Comparer(const Gemm& product, const CompareOptions& options)
      : product_(product), options_(options) {
    if (product.a.format == Format::fp64) {
      throw Error(ErrorKind::usage,
                  "every known GPU gives the same fp64 result, which matmul computes");
    }
    const Format accumulator = options.output != Format::fp32
                                   ? options.output
                                   : accumulator_of(product, problem_, nullptr);
    for (const Profile& gpu : options.gpus.empty() ? profiles() : options.gpus)
      add_gpu(gpu, accumulator);
    if (models_.empty()) {
      throw Error(ErrorKind::usage, format_text("no known GPU multiplies {} by {} to {}{}",
                                                to_string(product.a.format),
                                                to_string(product.b.format), to_string(accumulator),
                                                problem_.a.scales ? " with these scales" : ""));
    }
    if (options.result && options.result->shape != problem_.result_shape) {
      throw Error(ErrorKind::usage, "the given result has shape " +
                                        shape_text(options.result->shape) + ", and the product " +
                                        shape_text(problem_.result_shape));
    }
    format_ = options.result ? options.result->format : product.output.value_or(accumulator);
    if (format_ == Format::tf32) format_ = Format::fp32;
  }

  Identification run() const {
    Identification found{group_gpus()};
    if (!options_.result) return found;
    Tensor result = problem_.as_matrices(*options_.result);
    result.format = format_;
    if (!product_.recipe.empty() || result.size() == 0) {
      for (const auto& gpu : found.comparison.matches)
        found.recipes.push_back({gpu, recipe_text(parse_recipe(product_.recipe))});
      return found;
    }
    const Findings findings = search_recipes(problem_, models_, result, options_.execution);
    for (const Trial& trial : findings.trials) {
      for (const auto& [name, model] : gpus_) {
        if (model != trial.model) continue;
        found.recipes.push_back({name, recipe_text(trial.recipe), trial.different});
        if (trial.different == 0) add_unique(found.comparison.matches, name);
      }
    }
    found.doubt = doubt_about(findings, result.size());
    return found;
  }

 private:
  void add_gpu(const Profile& gpu, Format accumulator) {
    auto modes = modes_for(gpu, problem_.a, problem_.b, accumulator);
    // A GPU that was asked for must take the formats.
    if (!options_.gpus.empty() && (modes.empty() || !product_.instruction.empty())) {
      modes = {choose_mode(gpu, problem_.a, problem_.b, accumulator, product_.instruction)};
    } else if (!product_.instruction.empty()) {
      throw Error(ErrorKind::usage, "an instruction needs the GPUs to be named");
    }
    for (const Mode& mode : modes) {
      const std::size_t index = std::ranges::find(models_, mode.model) - models_.begin();
      if (index == models_.size()) models_.push_back(mode.model);
      const bool matters = modes.size() > 1 && !mode.instruction.empty();
      gpus_.emplace_back(gpu.name + (matters ? ":" + mode.instruction : ""), index);
    }
  }

  Comparison group_gpus() const {
    Comparison comparison{format_, problem_.result_shape};
    std::vector<Tensor> results;  // One for each group.
    std::vector<std::size_t> group_of_model;
    for (const Model& model : models_) {
      Tensor d =
          run_recipe(problem_, model, parse_recipe(product_.recipe), format_, options_.execution);
      d.shape = problem_.result_shape;
      const auto same =
          std::ranges::find_if(results, [&](const Tensor& other) { return is_same(other, d); });
      if (group_of_model.emplace_back(same - results.begin()) < results.size()) continue;
      results.push_back(d);
      comparison.groups.push_back(measure(d, options_.result.value_or(results.front())));
    }
    for (const auto& [name, model] : gpus_) {
      Agreement& group = comparison.groups[group_of_model[model]];
      add_unique(group.gpus, name);
      if (group.different == 0) add_unique(comparison.matches, name);
    }
    return comparison;
  }

  std::string doubt_about(const Findings& findings, std::size_t size) const {
    if (const auto different = findings.trials.front().different; different != 0) {
      return format_text(
          "no known GPU and recipe gives this result. The nearest differs in {} of {} elements{}. "
          "The library may have "
          "summed in an order that hawk does not know, as with atomics or stream-K, or have had "
          "other operands",
          different, size,
          2 * different > size ? ", which is too many to say anything about the GPU" : "");
    }
    std::set<std::size_t> models;
    for (const Trial& trial : findings.trials) models.insert(trial.model);
    if (models.size() == 1 && findings.unchecked == 0) return {};
    return format_text(
        "GPUs or recipes that differ give the same result here{}; {}",
        findings.unchecked == 0
            ? ""
            : format_text(", and {} more were tried on only a part of it", findings.unchecked),
        size_of(format_) < 4 ? format_text("{} hides most differences, so compare an fp32 result",
                                           to_string(format_))
                             : "a longer K or more varied numbers would tell them apart");
  }

  const Gemm& product_;
  const CompareOptions& options_;
  const Problem problem_{product_};
  std::vector<Model> models_;                              // Each is there once.
  std::vector<std::pair<std::string, std::size_t>> gpus_;  // Each has the index of its model.
  Format format_;
};

}  // namespace

Identification identify(const Gemm& product, const CompareOptions& options) {
  return Comparer(product, options).run();
}

Comparison compare(const Tensor& a, const Tensor& b, const std::optional<Tensor>& c,
                   const CompareOptions& options) {
  return identify({a, b, c}, options).comparison;
}

}  // namespace hawk::tensorcore
