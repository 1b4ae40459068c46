#include "plugins/launch/preprocessed.hpp"

#include <algorithm>

#include "util/files.hpp"

namespace hawk::plugin {
namespace {

constexpr auto nowhere = std::string_view::npos;

// The length of the string or character literal that the text starts with. A quote that is not
// closed on its line, such as a separator of digits, stands for itself.
std::size_t literal_length(std::string_view text, bool is_raw) {
  if (is_raw) {
    const auto closing = ")" + std::string(text.substr(1, text.find('(') - 1)) + "\"";
    const auto end = text.find(closing);
    if (end != nowhere) return end + closing.size();
  }
  for (std::size_t i = 1; i < text.size() && text[i] != '\n'; i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text.front()) return i + 1;
  }
  return 1;
}

// The length of the comment that the text starts with, or 0.
std::size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*")) return 0;
  const auto end = text.find("*/", 2);
  return end == nowhere ? text.size() : end + 2;
}

void trim_line_end(std::string& text) {
  text.erase(text.find_last_not_of(" \t") + 1);
}

void add_comment(std::string& out, std::string_view comment, std::string_view after) {
  const auto words = lower(comment);
  // A backslash at a line's end changes where the comment ends.
  if (holds(words, "fall") || holds(words, "no break") || holds(comment, "\\")) {
    out += comment;
    return;
  }
  const auto breaks = static_cast<std::size_t>(std::ranges::count(comment, '\n'));
  const bool ends_line = trim(after.substr(0, after.find('\n'))).empty();
  if (breaks > 0 || ends_line) trim_line_end(out);
  out.append(breaks, '\n');
  if (!ends_line) out += comment.substr(comment.rfind('\n') + 1);
}

}  // namespace

std::optional<LineMarker> read_line_marker(std::string_view line) {
  if (line.size() < 3 || !line.starts_with("# ") ||
      !std::isdigit(static_cast<unsigned char>(line[2]))) {
    return std::nullopt;
  }
  line = trim(line.substr(2));
  const auto first = line.find('"'), last = line.rfind('"');
  const auto number = line.substr(0, line.find(' '));
  if (first == last) return LineMarker{number, "", ""};
  return LineMarker{number, line.substr(first + 1, last - first - 1), line.substr(last + 1)};
}

std::vector<LineMarker> line_markers(std::string_view text) {
  std::vector<LineMarker> markers;
  for (const auto line : lines_of(text)) {
    if (const auto marker = read_line_marker(line)) markers.push_back(*marker);
  }
  return markers;
}

bool is_free_of_folder(std::string_view text, const std::string& source) {
  if (!source.starts_with('/')) return true;
  // These give the path of the file that calls them, long after preprocessing.
  if (holds(text, "__builtin_FILE") || holds(text, "__builtin_source_location")) return false;
  const auto folder = parent_of(source);
  for (auto at = text.find(folder); at != nowhere; at = text.find(folder, at + 1)) {
    const auto start = text.rfind('\n', at) + 1;
    if (!read_line_marker(text.substr(start, text.find('\n', at) - start))) return false;
  }
  return true;
}

// If this takes some code for a comment, the preprocessed text still shows any change to it.
std::string without_trailing_comments(std::string_view source) {
  std::string out;
  out.reserve(source.size());
  while (!source.empty()) {
    const char first = source.front();
    std::size_t length = first == '/' ? comment_length(source) : 0;
    if (length > 0) {
      add_comment(out, source.substr(0, length), source.substr(length));
    } else {
      const bool is_quote = first == '"' || first == '\'';
      length = is_quote ? literal_length(source, first == '"' && out.ends_with('R')) : 1;
      if (first == '\n') trim_line_end(out);
      out += source.substr(0, length);
    }
    source.remove_prefix(length);
  }
  out.erase(out.find_last_not_of('\n') + 1);
  return out;
}

}  // namespace hawk::plugin
