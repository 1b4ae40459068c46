#pragma once

#include <cstdint>
#include <optional>

#include "hawk/settings.hpp"
#include "settings/table.hpp"

namespace hawk {

/// The canonical items of a value, with relative paths taken from `base`. Throws a setting error
/// that says what is wrong with the value, but not where it was set.
Strings parse_value(const Row& row, const Value& value, std::string_view base);

/// Reads "5GiB", "500 MB" or "4096".
std::optional<std::uint64_t> parse_size(std::string_view text);
/// Reads "1.5", "90s", "10m", "2h" or "30d".
std::optional<double> parse_seconds(std::string_view text);
/// A number from 0, with no unit.
std::optional<double> parse_fraction(std::string_view text);
/// The NAME of NAME, NAME=VALUE or NAME(a)=VALUE.
std::string_view define_name(std::string_view define);

}  // namespace hawk
