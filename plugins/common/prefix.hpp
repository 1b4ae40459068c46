// The part of a source that can be precompiled.
#pragma once

#include <string>
#include <string_view>

namespace hawk::plugin {

/// The #include lines at the start of a source, with the #define lines among them.
struct Prefix {
  std::string includes;   ///< There is one directive on each line.
  std::size_t bytes = 0;  ///< The source's length through the line of the last #include.
};

/// Finds the prefix. It ends before any line that cannot be parsed with certainty and, unless
/// `takes_quoted`, before an #include "...".
Prefix find_prefix(std::string_view source, bool takes_quoted);

}  // namespace hawk::plugin
