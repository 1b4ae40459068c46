// The part of a source that can be precompiled.
#pragma once

#include <string>
#include <string_view>

namespace hawk::plugin {

/// The #include lines that a source begins with, among nothing but comments.
struct Prefix {
  std::string includes;   ///< One a line, without the comments.
  std::size_t bytes = 0;  ///< Of the source, up to the end of the last one's line.
};

/// Ends before anything doubtful and, unless `takes_quoted`, before an #include "...".
Prefix find_prefix(std::string_view source, bool takes_quoted);

}  // namespace hawk::plugin
