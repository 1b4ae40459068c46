#include "gpu/read/archive.hpp"

#include <ar.h>

#include <charconv>

#include "gpu/bytes.hpp"
#include "util/text.hpp"

namespace hawk::gpu {
namespace {

constexpr std::string_view thin_magic = "!<thin>\n";
constexpr const char* a_member = "a member of the archive";

std::uint64_t number_in(std::string_view field) {
  std::uint64_t number = 0;
  if (std::from_chars(field.begin(), field.end(), number).ec != std::errc()) {
    refuse_format("the header of a member of the archive is damaged");
  }
  return number;
}

std::string_view long_name(std::string_view table, std::uint64_t offset) {
  slice(table, offset, 1, "the name of a member of the archive");
  const auto rest = table.substr(offset, 4096);
  return rest.substr(0, rest.find("/\n"));
}

}  // namespace

bool is_archive(std::string_view bytes) {
  return bytes.starts_with(ARMAG) || bytes.starts_with(thin_magic);
}

std::vector<Member> read_archive(std::string_view bytes) {
  const bool is_thin = bytes.starts_with(thin_magic);
  std::vector<Member> members;
  std::string_view long_names;
  for (std::uint64_t at = SARMAG; at < bytes.size(); at += at % 2) {
    const auto header = slice(bytes, at, sizeof(ar_hdr), a_member);
    const auto name = trim(header.substr(0, sizeof(ar_hdr::ar_name)));
    const auto size = number_in(header.ends_with(ARFMAG) ? header.substr(48, 10) : "");
    const bool is_table = name == "/" || name == "//" || name == "/SYM64/";
    const auto content =
        slice(bytes, at + header.size(), is_thin && !is_table ? 0 : size, a_member);
    at += header.size() + content.size();
    if (name == "//") long_names = content;
    if (is_table) continue;

    Member member{name.substr(0, name.find('/')), content};
    if (name.starts_with('/')) {
      member.name = long_name(long_names, number_in(name.substr(1)));
    } else if (name.starts_with("#1/")) {
      const auto padded = slice(content, 0, number_in(name.substr(3)), a_member);
      member = {padded.substr(0, padded.find('\0')), content.substr(padded.size())};
    }
    if (is_thin) member.bytes.reset();
    members.push_back(member);
  }
  return members;
}

}  // namespace hawk::gpu
