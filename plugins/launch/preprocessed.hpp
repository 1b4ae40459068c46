// Reading a preprocessor's output, and the sources that it came from.
#pragma once

#include <optional>

#include "util/text.hpp"

namespace hawk::plugin {

/// A line such as `# 12 "tile.h" 1 3`.
struct LineMarker {
  std::string_view number;
  std::string_view file;   ///< It is still escaped, and is empty if the file stays the same.
  std::string_view flags;  ///< Each has a space before it.

  bool is_system() const { return holds(flags, " 3"); }
  /// Whether it names a file, and not the compiler's own definitions or the working directory.
  bool names_file() const {
    return !file.empty() && !file.starts_with('<') && !file.ends_with('/');
  }
};

std::optional<LineMarker> read_line_marker(std::string_view line);
std::vector<LineMarker> line_markers(std::string_view text);

/// Whether the text would be the same, but for its line markers, if the source were in another
/// folder.
bool is_free_of_folder(std::string_view text, const std::string& source);

/// Returns a source without the comments that end its lines. Every token keeps its line and column.
/// Comments that may mark a case as falling through are kept too, since compilers read them.
std::string without_trailing_comments(std::string_view source);

}  // namespace hawk::plugin
