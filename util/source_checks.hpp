// Checks of the sources and headers that a caller hands over.
#pragma once

#include "util/system_view.hpp"

namespace hawk {

bool has_control(std::string_view text);
/// Throws unless the text can become a file of this name that stays inside a work folder.
void check_in_memory(const std::string& name, const std::string& bytes);
/// Throws if no compiler would take the bytes for text.
void check_encoding(const std::string& shown, std::string_view bytes);
/// The message for a source that does not exist.
std::string missing_source(const std::string& path, const SystemView& system);

}  // namespace hawk
