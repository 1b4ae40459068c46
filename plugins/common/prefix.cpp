#include "plugins/common/prefix.hpp"

#include <algorithm>
#include <utility>

#include "util/text.hpp"

namespace hawk::plugin {
namespace {

// Returns the "x" or <x> of an #include line. Returns "" if anything but a // comment follows it.
std::string_view included_by(std::string_view line) {
  if (!line.starts_with('#')) return {};
  line = trim(line.substr(1));
  if (!line.starts_with("include")) return {};
  line = trim(line.substr(7));
  if (!line.starts_with('<') && !line.starts_with('"')) return {};
  const auto end = line.find(line.front() == '<' ? '>' : '"', 1);
  if (end == std::string_view::npos) return {};
  const auto rest = trim(line.substr(end + 1));
  return rest.empty() || rest.starts_with("//") ? line.substr(0, end + 1) : "";
}

bool is_define(std::string_view line) {
  return line.starts_with("#define ") && !holds(line, "/*") && !holds(line, "\"");
}

}  // namespace

Prefix find_prefix(std::string_view source, bool takes_quoted) {
  Prefix prefix;
  std::string defines;  // Those after the last #include are no part of the prefix.
  bool is_in_comment = false;
  for (std::size_t at = source.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < source.size();) {
    const auto end = std::min(source.find('\n', at), source.size() - 1) + 1;
    auto line = trim(source.substr(at, end - at));
    at = end;
    // Stop at a backslash, its trigraph or a carriage return, which can join or split lines.
    if (line.ends_with('\\') ||
        line.ends_with("??"
                       "/") ||
        holds(line, "\r"))
      break;
    if (is_in_comment || line.starts_with("/*")) {
      const auto close = line.find("*/", is_in_comment ? 0 : 2);
      is_in_comment = close == std::string_view::npos;
      if (!is_in_comment && close + 2 != line.size()) break;
    } else if (is_define(line)) {
      defines.append(line).append("\n");
    } else if (!line.empty() && !line.starts_with("//")) {
      const auto header = included_by(line);
      if (header.empty() || (header.front() == '"' && !takes_quoted)) break;
      prefix.includes.append(std::exchange(defines, ""))
          .append("#include ")
          .append(header)
          .append("\n");
      prefix.bytes = end;
    }
  }
  return prefix;
}

}  // namespace hawk::plugin
