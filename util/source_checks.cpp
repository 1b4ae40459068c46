#include "util/source_checks.hpp"

#include <algorithm>

#include "hawk/error.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"

namespace hawk {

namespace {

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
}

}  // namespace

std::string name_in_memory(const std::string& given) {
  if (given.empty()) return "default_program";
  return given.starts_with('/') ? name_of(given) : given;
}

bool is_plain_name(std::string_view name) {
  const auto parts = split(name, "/");
  return !name.empty() && join(parts, "/") == name && !contains(parts, "..") &&
         !contains(parts, ".") && !has_control(name);
}

void check_in_memory(std::string_view name, std::string_view bytes) {
  if (!is_plain_name(name)) {
    throw Error(
        ErrorKind::usage,
        format_text("{} cannot name a source or header in memory; use a relative name such as "
                    "'lib/tile.h', without '.' or '..'",
                    quote(name)));
  }
  if (bytes.size() > limits::source_bytes) {
    throw Error(ErrorKind::input, format_text("{} is larger than the limit of {} MiB", quote(name),
                                              limits::source_bytes >> 20));
  }
}

void check_encoding(const std::string& shown, std::string_view bytes) {
  const bool has_mark = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (has_mark || bytes.substr(0, 2).find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::input,
                format_text("{} is UTF-16 or not text, which no compiler reads; save it as UTF-8",
                            quote(shown)));
  }
}

void check_source_path(const std::string& spelled, const SystemView& system) {
  const auto path = absolute_path(spelled, system.cwd());
  if (has_control(name_of(path)) || spelled.find('\0') != std::string::npos) {
    throw Error(ErrorKind::input,
                format_text("the name of {} holds a control character", quote(spelled)));
  }
  if (system.status(path) || errno != ENOENT) return;
  const auto meant = nearest(name_of(path), system.list(parent_of(path)));
  const bool is_near = !meant.empty() && edit_distance(lower(meant), lower(name_of(path))) <= 2;
  const auto hint = is_near ? format_text("did you mean {}?", quote(meant))
                            : format_text("check its path (looked in {})", quote(parent_of(path)));
  throw Error(ErrorKind::input, format_text("the source {} does not exist; {}",
                                            quote(display_path(path, system.cwd())), hint));
}

void check_source_file(const std::string& shown, std::string_view bytes) {
  check_encoding(shown, bytes);
  if (!is_shared_library(name_of(shown)) || !bytes.starts_with("\177ELF")) return;
  throw Error(ErrorKind::input,
              format_text("{} is a shared library, which stays a file of its own; name it in the "
                          "plugin's link_flags",
                          quote(shown)));
}

void check_artifact_name(const std::string& name) {
  if (!holds(name, "/") && !has_control(name) && name.size() <= limits::name_bytes) return;
  throw Error(ErrorKind::usage,
              format_text("{} cannot name an artifact, whose name becomes a file's: use no '/' and "
                          "at most {} bytes",
                          quote(name), limits::name_bytes));
}

}  // namespace hawk
