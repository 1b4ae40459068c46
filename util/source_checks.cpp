#include "util/source_checks.hpp"

#include <algorithm>

#include "hawk/error.hpp"
#include "util/format.hpp"
#include "util/limits.hpp"

namespace hawk {

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
}

void check_in_memory(const std::string& name, const std::string& bytes) {
  const auto parts = split(name, "/");
  if (name.empty() || join(parts, "/") != name || contains(parts, "..") || contains(parts, ".") ||
      has_control(name)) {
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

std::string missing_source(const std::string& path, const SystemView& system) {
  const auto meant = nearest(name_of(path), system.list(parent_of(path)));
  const bool is_near = !meant.empty() && edit_distance(lower(meant), lower(name_of(path))) <= 2;
  const auto hint = is_near ? format_text("did you mean {}?", quote(meant))
                            : format_text("check its path (looked in {})", quote(parent_of(path)));
  return format_text("the source {} does not exist; {}", quote(display_path(path, system.cwd())),
                     hint);
}

}  // namespace hawk
