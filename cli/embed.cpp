#include "cli/embed.hpp"

#include <fmt/format.h>

#include <map>

#include "util/files.hpp"

namespace hawk::cli {
namespace {

constexpr std::string_view embed_prologue = R"(/* Written by hawk. */
#include <stddef.h>

#pragma GCC diagnostic ignored "-Woverlength-strings"

#ifdef __cplusplus
extern "C" {
#endif
)";
constexpr std::string_view embed_epilogue = "\n#ifdef __cplusplus\n}\n#endif\n";

std::string c_name(std::string name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (char& c : name) {
    if (!is_digit(c) && ((c | 32) < 'a' || (c | 32) > 'z')) c = '_';
  }
  return is_digit(name.front()) ? "_" + name : name;
}

// A string compiles many times faster than a list of numbers, and ends with the NUL that PTX needs.
void append_literal(std::string& out, std::string_view bytes) {
  constexpr std::size_t bytes_per_line = 64;
  for (std::size_t at = 0; at < bytes.size(); at += bytes_per_line) {
    out += "\n  \"";
    for (const unsigned char c : bytes.substr(at, bytes_per_line)) {
      if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?') {
        out += static_cast<char>(c);
      } else {
        out += '\\';
        for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + ((c >> shift) & 7));
      }
    }
    out += '"';
  }
}

}  // namespace

void write_embedded(const Result& result, const std::string& file) {
  std::string text(embed_prologue);
  std::map<std::string, std::string> owners;
  for (const auto& artifact : result.artifacts) {
    for (const auto& [target, entry] : artifact.entries) {
      const auto name = c_name(artifact.name + "_" + target);
      if (const auto [owner, is_new] = owners.emplace(name, artifact.name); !is_new) {
        throw Error(ErrorKind::usage, quote(owner->second) + " and " + quote(artifact.name) +
                                          " would both be embedded as " + name +
                                          "; name them apart, or write two files");
      }
      text += fmt::format(
          "\nextern const unsigned char {0}[];\nextern const size_t {0}_size;\n"
          "const size_t {0}_size = {1};\n"
          "__attribute__((aligned(64))) const unsigned char {0}[] =",
          name, entry.binary.size());
      append_literal(text, entry.binary);
      text += ";\n";
    }
  }
  make_folders(parent_of(file));
  replace_file(file, {text, embed_epilogue});
}

}  // namespace hawk::cli
