// Offers fmt's formatting without including its heavy header in every file.
#pragma once

#include <fmt/core.h>

#include <string>

namespace hawk {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// The same as fmt::format.
template <class... Arguments>
std::string format_text(fmt::format_string<const Arguments&...> pattern,
                        const Arguments&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

}  // namespace hawk
