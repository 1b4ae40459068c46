// Editors and linkers write whole files, which changes their stamps. Data may be written in place
// through a mapping, as numpy.memmap does, and then a file system need not notice.
#pragma once

#include <string_view>

namespace hawk {

/// Whether the name is that of source text or of a shared library.
bool is_named_as_code(std::string_view path);
/// Whether a file that starts with these bytes is neither source text nor a program.
bool is_data(std::string_view path, std::string_view start);
/// Such a file changes only the language of messages, and can take hundreds of megabytes.
bool is_locale_file(std::string_view path);

}  // namespace hawk
