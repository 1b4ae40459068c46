// Parses numbers with units. Each function returns nullopt for a text that it cannot parse.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hawk {

/// Reads "5GiB", "500 MB" or "4096".
std::optional<std::uint64_t> parse_size(std::string_view text);
/// Reads "1.5", "90s", "10m", "2h" or "30d".
std::optional<double> parse_seconds(std::string_view text);
/// Reads a non-negative number that has no unit.
std::optional<double> parse_fraction(std::string_view text);

}  // namespace hawk
