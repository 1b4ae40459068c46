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

// Removes and returns the next word outside comments and strings. Returns "" at the end.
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

// Removes the rest of a function, and returns false if it is only a declaration.
bool take_body(std::string_view& rest) {
  const auto matters = [](char c) {
    return c == '{' || c == '}' || c == '/' || c == '"' || c == ';';
  };
  // A .pragma may stand before the body, and ends with a semicolon of its own.
  bool follows_string = false;
  for (std::size_t depth = 0; !rest.empty();) {
    rest.remove_prefix(std::ranges::find_if(rest, matters) - rest.begin());
    const auto piece = take_piece(rest);
    if (piece == "{") ++depth;
    if (piece == "}" && depth-- <= 1) return true;
    if (piece == ";" && depth == 0 && !follows_string) return false;
    follows_string = piece.starts_with('"');
  }
  return false;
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

std::vector<std::pair<std::string_view, std::size_t>> ptx_entry_lengths(std::string_view ptx) {
  std::vector<std::pair<std::string_view, std::size_t>> entries;
  while (!ptx.empty()) {
    const auto symbol = take_word_after(ptx, ".entry");
    const auto size_before = ptx.size() + symbol.size();
    if (take_body(ptx)) entries.emplace_back(symbol, size_before - ptx.size());
  }
  return entries;
}

Strings ptx_variables(std::string_view ptx) {
  Strings symbols;
  for (const auto& line : split(strip_ptx(ptx), "\n")) {
    auto words = split(line.substr(0, line.find_first_of("[=;")), " ");
    std::erase_if(words, [](const auto& word) { return word == ".visible" || word == ".weak"; });
    if (words.size() > 2 && (words[0] == ".global" || words[0] == ".const")) {
      symbols.push_back(words.back());
    }
  }
  return symbols;
}

std::string_view ptx_pointee(std::string_view ptx, const std::string& name) {
  const auto value = take_word_after(ptx, name);
  return value == "generic" ? take_word(ptx) : value;
}

std::optional<std::vector<std::size_t>> ptx_parameters(std::string_view ptx,
                                                       std::string_view symbol) {
  while (!ptx.empty() && take_word_after(ptx, ".entry") != symbol) {
  }
  if (!trim(ptx).starts_with('(')) return std::nullopt;
  std::vector<std::size_t> sizes;
  for (const auto& declaration : split(strip_ptx(ptx.substr(0, ptx.find(')'))), "(,")) {
    if (trim(declaration).empty()) continue;
    std::size_t bytes = 0;
    for (const auto& word : split(declaration, " \n[]")) {
      const bool is_type = word.size() > 2 && word[0] == '.' && holds("bfsu", word.substr(1, 1));
      if (is_type && bytes == 0) bytes = std::strtoul(&word[2], nullptr, 10) / 8;
      if (bytes != 0 && holds(declaration, "[" + word + "]")) {
        bytes *= std::strtoul(word.c_str(), nullptr, 10);
        break;
      }
    }
    if (bytes == 0) return std::nullopt;
    sizes.push_back(bytes);
  }
  return sizes;
}

std::string ptx_text_variable(std::string_view ptx, std::string_view name) {
  take_word_after(ptx, name);  // Skip the name and the array's length.
  std::string text;
  for (ptx = ptx.substr(0, ptx.find(';')); !ptx.empty();) {
    const auto byte = std::strtoul(std::string(take_word(ptx)).c_str(), nullptr, 10);
    if (byte == 0) break;
    text += static_cast<char>(byte);
  }
  return text;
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
