#pragma once

#include "core/settings/table.hpp"
#include "hawk/settings.hpp"

namespace hawk::inline core::inline settings {

/// The canonical items of a value, with relative paths taken from `base`. Throws a setting error
/// that says what is wrong with the value, but not where it was set.
Strings parse_value(const SettingSpec& spec, const Value& value, std::string_view base);

/// The NAME of NAME, NAME=VALUE or NAME(a)=VALUE.
std::string_view define_name(std::string_view define);

}  // namespace hawk::inline core::inline settings
