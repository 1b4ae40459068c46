#include "util/file_kinds.hpp"

#include <elf.h>

#include <algorithm>
#include <array>

#include "util/files.hpp"

namespace hawk {
namespace {

constexpr std::array<std::string_view, 22> source_extensions = {
    ".h",   ".hpp", ".cuh", ".hh",  ".hxx", ".h++", ".inl", ".inc", ".ipp", ".tcc", ".tpp",
    ".def", ".c",   ".cc",  ".cpp", ".cxx", ".c++", ".cu",  ".hip", ".ptx", ".s",   ".S"};

bool is_program(std::string_view start) {
  const bool is_elf = start.starts_with(ELFMAG) && start.size() > EI_NIDENT;
  return start.starts_with("#!") || (is_elf && start[EI_NIDENT] != ET_REL);
}

// Headers such as <Eigen/Dense> have no extension.
bool has_directives(std::string_view start) {
  const auto has = [&](std::string_view directive) { return holds(start, directive); };
  return start.find('\0') == std::string_view::npos &&
         std::ranges::any_of(std::array{"#include", "#define", "#pragma", "#if"}, has);
}

}  // namespace

bool is_named_as_code(std::string_view path) {
  const auto is_its = [&](std::string_view extension) { return path.ends_with(extension); };
  return std::ranges::any_of(source_extensions, is_its) || is_shared_library(name_of(path));
}

bool is_data(std::string_view path, std::string_view start) {
  if (is_named_as_code(path) || is_program(start)) return false;
  return holds(name_of(path), ".") || !has_directives(start);
}

bool is_locale_file(std::string_view path) {
  return path_below(path, "/usr/lib/locale") || path_below(path, "/usr/share/locale");
}

}  // namespace hawk
