#include "modules/tune/compare.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "modules/tune/floats.hpp"
#include "util/format.hpp"
#include "util/quantities.hpp"
#include "util/text.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t most_sampled = 4096;

// Uses the median, because a few huge values cannot raise it.
long double typical_size(const DType& type, std::string_view bytes) {
  const auto count = bytes.size() / type.bytes;
  std::vector<long double> sizes;
  for (std::size_t i = 0; i < count; i += (count / most_sampled) | 1) {
    const auto value = read_number(type, bytes, i);
    if (std::isfinite(value) && value != 0) sizes.push_back(std::fabs(value));
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

}  // namespace

// Each default is well above the error that comes from summing in a different order. Those of the
// 8-bit types allow one step of rounding.
Tolerances::Tolerances(std::string_view text)
    : by_name_{{"float8_e5m2", 0.25}, {"float8_e4m3", 0.125}, {"bfloat16", 3e-2}, {"float16", 1e-2},
               {"float32", 1e-4},     {"float64", 1e-9},      {"float128", 1e-12}} {
  Strings names = {"complex32", "complex64", "complex128", "complex256"};
  for (const auto& [name, tolerance] : by_name_) names.push_back(name);
  for (const auto& item : split(text, ",; ")) {
    const auto equals = item.find('=');
    const auto name = equals == item.npos ? "" : item.substr(0, equals);
    const auto number = parse_fraction(item.substr(equals + 1));
    if (!number)
      throw Error(
          ErrorKind::setting,
          quote(item) + " is not a number from 0, such as 1e-3, nor the like of float16=1e-3");
    if (name.empty()) {
      for (auto& [type, tolerance] : by_name_) tolerance = *number;
    } else if (contains(names, name)) {
      by_name_[name] = *number;
    } else {
      throw Error(ErrorKind::setting, quote(name) + " is not one of " + join(names, ", "));
    }
  }
}

double Tolerances::of(const DType& dtype) const {
  for (const DType& type : {dtype, float_type_of(dtype).value_or(dtype)}) {
    if (const auto found = by_name_.find(to_string(type)); found != by_name_.end())
      return found->second;
  }
  return 0;
}

bool is_close(long double expected, long double found, double tolerance, long double typical) {
  if (expected == found || (std::isnan(expected) && std::isnan(found))) return true;
  return std::isfinite(expected) &&
         std::fabs(found - expected) <= tolerance * (std::fabs(expected) + typical);
}

std::string first_difference(const DType& dtype, std::string_view expected, std::string_view found,
                             const Tolerances& tolerances) {
  if (expected == found) return {};
  const auto floats = float_type_of(dtype);
  const DType type = floats.value_or(dtype);
  const std::size_t size = type.bytes, parts = dtype.bytes / size;
  const double tolerance = tolerances.of(dtype);
  const auto typical = floats ? typical_size(type, expected) : 0;
  for (std::size_t i = 0; i < expected.size() / size; ++i) {
    if (expected.substr(i * size, size) == found.substr(i * size, size)) continue;
    const auto wanted = read_number(type, expected, i), got = read_number(type, found, i);
    // A part of a complex number carries the rounding error of the other.
    const auto other = parts == 2 ? std::fabs(read_number(type, expected, i ^ 1)) : 0;
    // The variants of the 8-bit types differ in which words are NaN.
    const bool is_comparable = floats && (size > 1 || !std::isnan(wanted));
    if (is_comparable &&
        is_close(wanted, got, tolerance, typical + (std::isfinite(other) ? other : 0)))
      continue;
    const char* part =
        parts == 1 ? "" : std::array{"the real part of ", "the imaginary part of "}.at(i % 2);
    const auto item = format_text("{}item {}", part, i / parts);
    if (wanted == got) return item + " differs";
    return format_text("{} is {:.9g}, not {:.9g}", item, static_cast<double>(got),
                       static_cast<double>(wanted));
  }
  return {};
}

}  // namespace hawk::tuning
