#include "util/quantities.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <map>

#include "util/text.hpp"

namespace hawk {
namespace {

// Parses a number and multiplies it by the factor of its unit.
std::optional<double> parse_quantity(std::string_view text,
                                     const std::map<std::string, double>& units) {
  // from_chars is avoided because it would make every process load libm.
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* rest = nullptr;
  double number = ::strtod_l(terminated.c_str(), &rest, plain);
  const auto unit = units.find(lower(trim(rest)));
  if (rest == terminated.c_str() || unit == units.end()) return std::nullopt;
  number *= unit->second;
  return number >= 0 && number < 1e18 ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  static const auto& units = *[] {
    auto* all = new std::map<std::string, double>{{"", 1}, {"b", 1}};
    double binary = 1, decimal = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
      (*all)[prefix] = (*all)[prefix + "i"] = (*all)[prefix + "ib"] = binary *= 1024;
      (*all)[prefix + "b"] = decimal *= 1000;
    }
    return all;
  }();
  const auto bytes = parse_quantity(text, units);
  return bytes ? std::optional(static_cast<std::uint64_t>(*bytes)) : std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text) {
  const auto seconds = parse_quantity(
      text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  // Clocks count nanoseconds in 63 bits, so a duration is capped at about thirty years.
  return seconds ? std::optional(std::min(*seconds, 1e9)) : std::nullopt;
}

std::optional<double> parse_fraction(std::string_view text) {
  return parse_quantity(text, {{"", 1}});
}

}  // namespace hawk
