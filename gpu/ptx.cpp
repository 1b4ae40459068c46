#include "gpu/ptx.hpp"

#include <algorithm>
#include <set>

#include "util/text.hpp"

namespace hawk::gpu {
namespace {

// Removes and returns the next piece of code: a comment, a string, or one character.
std::string_view take_piece(std::string_view& rest) {
  std::size_t end = 1;
  if (rest.starts_with("//")) {
    end = rest.find('\n');
  } else if (rest.starts_with("/*")) {
    end = std::min(rest.find("*/", 2), rest.size()) + 2;
  } else if (rest.starts_with('"')) {
    end = std::min(rest.find_first_of("\"\n", 1), rest.size()) + 1;
  }
  const auto piece = rest.substr(0, end);
  rest.remove_prefix(piece.size());
  return piece;
}

bool is_word_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' || c == '.' ||
         c == '%';
}

// Removes and returns the next word outside comments and strings. Empty at the end.
std::string_view take_word(std::string_view& rest) {
  while (!rest.empty() && !is_word_part(rest.front())) take_piece(rest);
  const auto word = rest.substr(0, std::ranges::find_if_not(rest, is_word_part) - rest.begin());
  rest.remove_prefix(word.size());
  return word;
}

// Removes everything up to and including `wanted`, and returns the word after it.
std::string_view take_word_after(std::string_view& rest, std::string_view wanted) {
  while (!rest.empty() && take_word(rest) != wanted) {
  }
  return take_word(rest);
}

}  // namespace

std::string_view ptx_directive(std::string_view ptx, std::string_view directive) {
  return take_word_after(ptx, directive);
}

std::string_view ptx_first_word(std::string_view ptx) {
  return take_word(ptx);
}

std::optional<int> ptx_version(std::string_view ptx) {
  const auto text = ptx_directive(ptx, ".version");
  const auto parts = split(text, ".");
  if (parts.size() != 2 || text.size() > 4 || parts[1].size() != 1 ||
      text.find_first_not_of("0123456789.") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::stoi(parts[0] + parts[1]);
}

std::vector<std::string_view> ptx_entries(std::string_view ptx) {
  std::vector<std::string_view> entries;
  std::set<std::string_view> known;  // A kernel may be declared before it is defined.
  while (!ptx.empty()) {
    const auto symbol = take_word_after(ptx, ".entry");
    if (!symbol.empty() && known.insert(symbol).second) entries.push_back(symbol);
  }
  return entries;
}

std::string_view ptx_pointee(std::string_view ptx, const std::string& name) {
  const auto value = take_word_after(ptx, name);
  return value == "generic" ? take_word(ptx) : value;
}

std::string strip_ptx(std::string_view ptx) {
  std::string out;
  out.reserve(ptx.size());
  while (!ptx.empty()) {
    const auto piece = take_piece(ptx);
    if (piece.starts_with("//") || piece.starts_with("/*")) {
      out.append(std::ranges::count(piece, '\n'), '\n');
    } else if (piece != " " && piece != "\t") {
      out += piece;
    } else if (!out.empty() && out.back() != ' ' && out.back() != '\n') {
      out += ' ';
    }
  }
  return out;
}

}  // namespace hawk::gpu
