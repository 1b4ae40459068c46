#include "config/text.hpp"

#include <iconv.h>

#include <algorithm>

#include "hawk/error.hpp"
#include "util/limits.hpp"
#include "util/text.hpp"

namespace hawk::config {
namespace {

// A TOML file starts with an ASCII character. So without a byte order mark, the position of the
// zero byte gives the byte order.
const char* utf16_order(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] && !bytes[1])) return "UTF-16LE";
  return bytes.starts_with("\xFE\xFF") || (!bytes[0] && bytes[1]) ? "UTF-16BE" : nullptr;
}

// Returns nullopt if the bytes are not valid in `encoding`.
std::optional<std::string> to_utf8(std::string& bytes, const char* encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(bytes.size() * 2, '\0');
  char *in = bytes.data(), *out = text.data();
  std::size_t in_left = bytes.size(), out_left = text.size();
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(text) : std::nullopt;
}

// The position after the comment or string that starts at `at`.
std::size_t skip_literal(std::string_view text, std::size_t at) {
  if (text[at] == '#') return text.find('\n', at);
  const bool is_long = text.substr(at, 3) == std::string(3, text[at]);
  const auto delimiter = text.substr(at, is_long ? 3 : 1);
  for (at += delimiter.size(); at < text.size() && !text.substr(at).starts_with(delimiter);) {
    at += text[at] == '\\' && delimiter[0] == '"' ? 2 : 1;
  }
  // Extra quotes just before a multi-line string's closing delimiter belong to the string.
  return is_long ? text.find_first_not_of(delimiter[0], at) : at + 1;
}

}  // namespace

std::string decode_text(std::string bytes, const std::string& name) {
  if (const char* order = utf16_order(bytes)) {
    auto text = to_utf8(bytes, order);
    if (!text || holds(*text, {"\0", 1})) {
      throw Error(ErrorKind::setting, name + " is neither UTF-8 nor UTF-16; save it as UTF-8");
    }
    bytes = std::move(*text);
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return replace_all(replace_all(std::move(bytes), "\r\n", "\n"), "\r", "\n");
}

void check_key_depth(std::string_view text, const std::string& name) {
  std::size_t dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (c == '.' && ++dots >= limits::project_file_nesting) {
      const auto line = std::ranges::count(text.substr(0, at), '\n') + 1;
      throw Error(ErrorKind::setting, name + ":" + std::to_string(line) +
                                          ": a key nests deeper than the limit of " +
                                          std::to_string(limits::project_file_nesting));
    }
    at = c == '#' || c == '"' || c == '\'' ? skip_literal(text, at) : at + 1;
  }
}

std::string hint_for_line(std::string_view line) {
  const auto has_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return holds(line, part); });
  };
  if (has_any({"\u201C", "\u201D", "\u2018", "\u2019"}))
    return "; use straight quotes, not curly ones";
  if (has_any({"\u00A0", "\u200B", "\u3000"}))
    return "; the line holds a special space; use a plain one";
  if (has_any({"\\"}))
    return "; write paths with '/', or put text with a backslash in single quotes";
  if (holds(line, "=") && !has_any({"\"", "'"})) return "; text needs quotes, as in key = \"text\"";
  return {};
}

}  // namespace hawk::config
