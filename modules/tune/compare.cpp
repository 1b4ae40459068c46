#include "modules/tune/compare.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "gpu/bytes.hpp"
#include "hawk/tensorcore.hpp"
#include "modules/runtime/numbers.hpp"
#include "modules/tune/closeness.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t most_sampled = 4096;

double item_at(const DType& dtype, std::string_view bytes, std::size_t index) {
  const auto offset = index * dtype.bytes;
  if (dtype.bytes == 2 && (dtype.kind == DType::floating || dtype.kind == DType::bfloat)) {
    const auto bits = gpu::load<std::uint16_t>(bytes, offset, "an array");
    using enum tensorcore::Format;
    return tensorcore::to_double(dtype.kind == DType::bfloat ? bf16 : fp16, bits);
  }
  double value = 0;
  runtime::convert(bytes.data() + offset, dtype, &value, DType::of<double>());
  return value;
}

// Uses the median, because a few huge values cannot raise it.
double typical_size(const DType& dtype, std::string_view bytes) {
  const auto count = bytes.size() / dtype.bytes;
  std::vector<double> sizes;
  for (std::size_t i = 0; i < count; i += (count / most_sampled) | 1) {
    const double value = item_at(dtype, bytes, i);
    if (std::isfinite(value) && value != 0) sizes.push_back(std::fabs(value));
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

std::string shown(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.9g", value);
  return text.data();
}

}  // namespace

std::string first_difference(const DType& dtype, std::string_view expected, std::string_view found,
                             std::optional<double> tolerance) {
  if (expected == found) return {};
  const std::size_t size = dtype.bytes;
  const bool is_float = (dtype.kind == DType::floating || dtype.kind == DType::bfloat) && size <= 8;
  const double typical = is_float ? typical_size(dtype, expected) : 0;
  for (std::size_t i = 0; i < expected.size() / size; ++i) {
    if (expected.substr(i * size, size) == found.substr(i * size, size)) continue;
    const double wanted = item_at(dtype, expected, i), got = item_at(dtype, found, i);
    if (is_float && is_close(wanted, got, tolerance.value_or(default_tolerance(size)), typical))
      continue;
    const auto item = "item " + std::to_string(i);
    return wanted == got ? item + " differs"
                         : item + " is " + shown(got) + ", not " + shown(wanted);
  }
  return {};
}

}  // namespace hawk::tuning
