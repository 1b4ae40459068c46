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
  // fmt 9 has only the conversion, which fmt 12 deprecates.
#if FMT_VERSION < 100000
  const fmt::string_view text = pattern;
#else
  const fmt::string_view text = pattern.get();
#endif
  return format_arguments(text, fmt::make_format_args(arguments...));
}

}  // namespace hawk
