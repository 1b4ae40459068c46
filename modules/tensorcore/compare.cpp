#include <algorithm>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/tensors.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t most_shown = 5;

struct Candidate {
  std::string name;
  Model model;
};

std::vector<Candidate> candidates(const CompareOptions& options, Format input) {
  std::vector<Candidate> found;
  for (const Profile& profile : options.gpus.empty() ? profiles() : options.gpus) {
    // A GPU that was asked for must take the formats.
    if (!options.gpus.empty()) profile.mode(input, options.output);
    std::vector<Mode> modes = profile.modes;
    std::erase_if(modes, [&](const Mode& mode) {
      return mode.model.input != input || mode.model.output != options.output;
    });
    for (const Mode& mode : modes) {
      const bool matters = modes.size() > 1 && !mode.instruction.empty();
      found.push_back({profile.name + (matters ? ":" + mode.instruction : ""), mode.model});
    }
  }
  if (!found.empty()) return found;
  throw Error(ErrorKind::usage, "no known GPU multiplies " + std::string(to_string(input)) +
                                    " to " + std::string(to_string(options.output)));
}

// Neighbouring words are one apart, and so are the two zeros.
std::uint64_t ulps_between(Format format, std::uint32_t x, std::uint32_t y) {
  if (x == y) return 0;
  const Layout& layout = layout_of(format);
  const auto place = [&](std::uint32_t word) -> std::int64_t {
    if (decode(format, word).kind == Term::Kind::nan) return std::int64_t{layout.beyond()} + 1;
    const std::int64_t size = word & (layout.sign() - 1);
    return word & layout.sign() ? -size - 1 : size;
  };
  return std::max(place(x), place(y)) - std::min(place(x), place(y));
}

Agreement measure(const Tensor& result, const Tensor& baseline) {
  Agreement found;
  std::vector<std::uint32_t> distances;
  for (std::size_t i = 0, count = result.size(); i < count; ++i) {
    const std::uint32_t word = result.word(i), other = baseline.word(i);
    const auto ulps = ulps_between(result.format, word, other);
    if (ulps == 0) continue;
    distances.push_back(static_cast<std::uint32_t>(ulps));
    auto& worst = found.worst;
    if (worst.size() == most_shown && ulps <= worst.back().ulps) continue;
    const auto smaller = std::ranges::find_if(worst, [&](auto& each) { return each.ulps < ulps; });
    worst.insert(smaller, {index_of(i, result.shape), word, other, ulps});
    if (worst.size() > most_shown) worst.pop_back();
  }
  found.different = distances.size();
  if (distances.empty()) return found;
  const auto middle = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, middle);
  found.median_ulps = *middle;
  found.max_ulps = found.worst.front().ulps;
  return found;
}

bool is_same(const Tensor& x, const Tensor& y) {
  return std::memcmp(x.data, y.data, x.size() * size_of(x.format)) == 0;
}

}  // namespace

Comparison compare(const Tensor& a, const Tensor& b, const std::optional<Tensor>& c,
                   const CompareOptions& options) {
  Comparison comparison{options.result ? options.result->format : options.output};
  if (comparison.format == Format::tf32) comparison.format = Format::fp32;

  std::vector<Tensor> results;  // One for each group.
  std::vector<std::pair<Model, std::size_t>> groups_by_model;
  const auto group_of = [&](const Model& model) {
    for (const auto& [known, group] : groups_by_model) {
      if (known == model) return group;
    }
    Tensor d = matmul(model, a, b, c, options.execution);
    if (d.format != comparison.format) d = convert(d, comparison.format);
    if (options.result && options.result->shape != d.shape) {
      throw Error(ErrorKind::usage, "the given result has shape " +
                                        shape_text(options.result->shape) + ", and the product " +
                                        shape_text(d.shape));
    }
    std::size_t group = 0;
    while (group < results.size() && !is_same(results[group], d)) ++group;
    if (group == results.size()) {
      results.push_back(d);
      comparison.groups.push_back(measure(d, options.result.value_or(results.front())));
    }
    groups_by_model.emplace_back(model, group);
    return group;
  };
  for (const auto& [name, model] :
       candidates(options, a.format == Format::fp32 ? Format::tf32 : a.format)) {
    Agreement& group = comparison.groups[group_of(model)];
    add_unique(group.gpus, name);
    if (group.different == 0) add_unique(comparison.matches, name);
  }
  comparison.shape = results.front().shape;
  return comparison;
}

}  // namespace hawk::tensorcore
