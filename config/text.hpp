// Turns a project file's bytes into text that is safe to parse.
#pragma once

#include <string>

namespace hawk::config {

/// Converts UTF-8 or UTF-16 with any line endings to UTF-8 with line feeds. Errors call the file
/// `name`.
std::string decode_text(std::string bytes, const std::string& name);

/// Throws if a dotted key nests past the limit. TOML++ limits brackets, but would overflow the
/// stack on such a key.
void check_key_depth(std::string_view text, const std::string& name);

/// Guesses what is wrong with a line that does not parse. The hint is empty or starts with a
/// semicolon.
std::string hint_for_line(std::string_view line);

}  // namespace hawk::config
