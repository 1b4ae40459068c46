// Debian has fmt only as a shared library, so this one file compiles its code in.
#define FMT_HEADER_ONLY
#include "util/format.hpp"

#include <fmt/format.h>

namespace hawk {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace hawk
