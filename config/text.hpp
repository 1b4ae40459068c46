// From a project file's bytes to text that is safe to parse.
#pragma once

#include <string>

namespace hawk::config {

/// UTF-8 with line feeds, from UTF-8 or UTF-16 with any line ends. `name` is for errors.
std::string decode_text(std::string bytes, const std::string& name);

/// Throws if a dotted key nests past the limit. TOML++ limits brackets, but would overflow the
/// stack on such a key.
void check_key_depth(std::string_view text, const std::string& name);

/// What probably went wrong on a line that does not parse. Empty, or starts with a semicolon.
std::string hint_for_line(std::string_view line);

}  // namespace hawk::config
