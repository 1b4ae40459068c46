#include "util/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "util/format.hpp"

namespace hawk {

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return out;
}

std::string join(const Strings& items, std::string_view separator) {
  std::string out;
  for (const auto& item : items) out.append(&item == items.data() ? "" : separator).append(item);
  return out;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (std::size_t start = 0; start < text.size();) {
    const auto found = separators.size() == 1 ? text.find(separators.front(), start)
                                              : text.find_first_of(separators, start);
    const auto end = std::min(found, text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
  }
  return lines;
}

std::optional<Strings> split_words(std::string_view text) {
  Strings words;
  bool in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (!open_quote && (c == ' ' || c == '\t' || c == '\r' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && open_quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (open_quote ? c == open_quote : c == '"' || c == '\'') {
      open_quote = open_quote ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  if (open_quote) return std::nullopt;
  return words;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string out;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = text.find(from, start)) != std::string::npos;) {
    out.append(text, start, at - start).append(to);
    start = at + from.size();
  }
  return start == 0 ? std::move(text) : std::move(out.append(text, start));
}

bool contains(const Strings& items, std::string_view item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

void add_unique(Strings& items, const std::string& item) {
  if (!contains(items, item)) items.push_back(item);
}

Strings to_items(const std::map<std::string, std::string>& values) {
  Strings items;
  for (const auto& [name, value] : values) items.push_back(join({name, value}, "="));
  return items;
}

std::map<std::string, std::string> from_items(const Strings& items) {
  std::map<std::string, std::string> values;
  for (const auto& item : items) {
    const auto equals = item.find('=');
    values[item.substr(0, equals)] = item.substr(equals + 1);
  }
  return values;
}

std::string without_passwords(std::string text) {
  const auto at = text.rfind('@');
  if (at == std::string::npos) return text;
  // Only one slash is matched, because a URL that was normalised as a path has lost the other.
  const auto before = lower(text.substr(0, at));
  for (const std::string_view scheme :
       {"redis:/", "rediss:/", "valkey:/", "valkeys:/", "unix:/", "http:/", "https:/", "s3:/"}) {
    if (const auto start = before.find(scheme); start != std::string::npos) {
      return text.substr(0, start + scheme.size()) + "/***" + text.substr(at);
    }
  }
  return text;
}

std::string quote(std::string_view text) {
  return "'" + without_passwords(std::string(text)) + "'";
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    // In UTF-8, the controls from U+0080 to U+009F are 0xC2 and then their own number.
    const bool is_upper = text[i] == '\xC2' && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    const unsigned char c = text[i += is_upper];
    if (is_upper || c == 0x7F || (c < ' ' && c != '\n' && c != '\t')) {
      shown += format_text("\\x{:02x}", unsigned{c});
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::uint64_t number_after(const std::string& text, std::string_view label) {
  const auto at = text.find(label);
  if (at == std::string::npos) return 0;
  return std::max(0LL, std::strtoll(&text[at + label.size()], nullptr, 10));
}

std::string table(const std::vector<Strings>& rows, std::string_view indent) {
  const auto width_of = [](std::string_view utf8) -> std::size_t {
    return std::ranges::count_if(utf8, [](unsigned char c) { return (c & 0xC0) != 0x80; });
  };
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // A row's last cell and very long cells do not count towards the width of a column.
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      if (row[i].size() <= 48) widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line.append(row[i]).append(widths[i] - std::min(widths[i], width_of(row[i])) + 2, ' ');
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::vector<const char*> c_strings(const Strings& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

Strings to_strings(const char* const* list) {
  Strings strings;
  for (; list && *list; ++list) strings.emplace_back(*list);
  return strings;
}

bool is_shell_safe(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) {
    return c < 0x80 &&
           (std::isalnum(c) || std::string_view("/._-+=:").find(c) != std::string::npos);
  });
}

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  constexpr std::size_t longest = 256;
  if (const auto size = std::max(a.size(), b.size()); size > longest && a != b) {
    return edit_distance(a.substr(0, longest), b.substr(0, longest)) + size - longest;
  }
  if (a == b) return 0;
  std::vector<std::size_t> before_last(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  for (std::size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string nearest(std::string_view word, const Strings& choices) {
  const auto lowered = lower(word);
  const auto best = std::ranges::min_element(choices, {}, [&](const std::string& choice) {
    return edit_distance(lowered, lower(choice));
  });
  return best == choices.end() ? "" : *best;
}

}  // namespace hawk
