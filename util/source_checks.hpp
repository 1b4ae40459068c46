// What a request's sources and names must be like. Each check throws an error that names the cause.
#pragma once

#include "util/system_view.hpp"

namespace hawk {

/// The name under which a source from memory is compiled. JIT libraries give an empty one, or a
/// path in a temporary folder.
std::string name_in_memory(const std::string& given);
/// Whether the name is relative, and has no `.` or `..` in it.
bool is_plain_name(std::string_view name);

void check_in_memory(std::string_view name, std::string_view bytes);
void check_encoding(const std::string& shown, std::string_view bytes);
void check_source_path(const std::string& spelled, const SystemView& system);
void check_source_file(const std::string& shown, std::string_view bytes);
void check_artifact_name(const std::string& name);

}  // namespace hawk
