#include "modules/tensorcore/distance.hpp"

#include <algorithm>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/tensors.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::size_t most_shown = 5;

// Neighbouring words are one apart, and so are the two zeros.
std::uint64_t ulps_between(Format format, std::uint32_t x, std::uint32_t y) {
  if (x == y) return 0;
  const Layout& layout = layout_of(format);
  const auto place = [&](std::uint32_t word) -> std::int64_t {
    if (format == Format::int32) return static_cast<std::int32_t>(word);
    if (decode(format, word).kind == Term::Kind::nan) return std::int64_t{layout.beyond()} + 1;
    const std::int64_t size = word & (layout.sign() - 1);
    return word & layout.sign() ? -size - 1 : size;
  };
  return std::max(place(x), place(y)) - std::min(place(x), place(y));
}

}  // namespace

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

}  // namespace hawk::tensorcore
