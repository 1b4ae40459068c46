//   redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]
//   unix://[[USER]:PASSWORD@]/PATH[?db=DATABASE]
//   file:///PATH
//   http[s]://[[USER:]PASSWORD@]HOST[:PORT][/PATH]
//   s3://[KEY:SECRET@]BUCKET[/PREFIX]
#include "modules/remote/address.hpp"

#include <sys/un.h>

#include <algorithm>
#include <charconv>

#include "hawk/error.hpp"
#include "util/files.hpp"

namespace hawk::remote {
namespace {

[[noreturn]] void refuse_address(const std::string& why) {
  throw Error(ErrorKind::setting, why);
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto digits = text.substr(i + 1, 2);
    unsigned byte = 0;
    const bool is_escape =
        text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end() && byte != 0;
    out += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return out;
}

bool is_number_up_to(std::string_view text, unsigned most) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number <= most;
}

void read_credentials(std::string_view text, Address& address) {
  const auto colon = text.find(':');
  if (colon != std::string_view::npos) address.user = percent_decoded(text.substr(0, colon));
  address.password = percent_decoded(text.substr(colon + 1));
  if (address.password == "***") {
    refuse_address("its password is ***, which hawk shows in place of the real one");
  }
  address.shown += std::string(colon == std::string_view::npos ? "" : text.substr(0, colon));
  address.shown += ":***@";
}

void read_database(std::string_view text, Address& address) {
  if (!text.empty() && !is_number_up_to(text, 1 << 30)) {
    refuse_address(
        "its database is not a number; a password goes before the host or the path, as "
        "in redis://:PASSWORD@HOST/0, and cache.remote_mode makes it read-only");
  }
  if (text != "0") address.database = text;
}

void read_server(std::string_view text, Address& address) {
  const auto end = std::min(text.find_first_of("/?"), text.size());
  read_database(text.substr(std::min(end + 1, text.size())), address);
  auto host = text.substr(0, end);
  if (const auto colon = host.rfind(':'); colon != host.npos && !host.ends_with(']')) {
    address.port = host.substr(colon + 1);
    host = host.substr(0, colon);
  }
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  address.place = is_bracketed ? host.substr(1, host.size() - 2) : host;
  if (address.place.empty() || host.find_first_of(is_bracketed ? " ," : " ,:[]") != host.npos) {
    refuse_address("it does not name one host, as redis://:PASSWORD@HOST:6379 does");
  }
  if (!is_number_up_to(address.port, 65535)) refuse_address("its port is not from 0 to 65535");
}

void read_path(std::string_view text, Address& address) {
  if (!text.starts_with('/')) {
    refuse_address("its path is not absolute; write three slashes, as in file:///shared/hawk");
  }
  address.place = absolute_path(percent_decoded(text), "/");
}

void read_socket(std::string_view text, Address& address) {
  const auto end = std::min(text.find('?'), text.size());
  const auto query = text.substr(end);
  read_database(query.starts_with("?db=") ? query.substr(4) : query, address);
  if (text.starts_with("/:")) refuse_address("a password follows two slashes, not three");
  read_path(text.substr(0, end), address);
  if (address.place.size() >= sizeof sockaddr_un::sun_path) {
    refuse_address("a socket's path can have at most 107 bytes");
  }
}

// Servers differ in how they sign other characters.
bool is_plain(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) || holds(others, std::string(1, static_cast<char>(c)));
  });
}

void read_objects(const std::string& scheme, std::string_view text, Address& address) {
  const auto slash = std::min(text.find('/'), text.size());
  const auto server = text.substr(0, slash), path = text.substr(slash);
  const bool is_s3 = address.kind == Address::s3;
  if (server.empty() || !is_plain(server, is_s3 ? ".-_" : ".-_:[]")) {
    refuse_address(is_s3 ? "it does not name a bucket, as s3://BUCKET/PREFIX does; a server of "
                           "your own goes in AWS_ENDPOINT_URL"
                         : "it does not name one host, as https://HOST/PATH does");
  }
  const auto folders = split(path, "/");
  if (!is_plain(path, is_s3 ? "/.-_" : "/.-_~%+,=") || contains(folders, "..") ||
      contains(folders, ".")) {
    refuse_address(
        "its path may hold only letters, digits and a few signs such as - and _, and no query");
  }
  address.place = (is_s3 ? "" : scheme + "://") + std::string(server);
  address.prefix = folders.empty() ? "/" : "/" + join(folders, "/") + "/";
}

}  // namespace

Address parse_address(std::string_view url) {
  if (std::ranges::any_of(url, [](unsigned char c) { return c < ' '; })) {
    refuse_address("it holds a line break or another control character");
  }
  const auto end = url.find("://");
  const auto scheme = end == std::string_view::npos ? "" : lower(url.substr(0, end));
  if (!contains({"redis", "rediss", "valkey", "valkeys", "unix", "file", "http", "https", "s3"},
                scheme)) {
    refuse_address(
        "it does not start with redis://, rediss://, unix://, s3://, https://, http:// or file://");
  }
  Address address;
  address.shown = scheme + "://";
  auto rest = url.substr(end + 3);
  // Split at the last '@', so that only '%' needs escaping in a password.
  const auto at = scheme == "unix" ? rest.rfind("@/") : rest.rfind('@');
  if (scheme != "file" && !rest.starts_with('/') && at != std::string_view::npos) {
    read_credentials(rest.substr(0, at), address);
    rest.remove_prefix(at + 1);
  }
  address.shown += rest;
  if (scheme == "file") {
    address.kind = Address::folder;
    read_path(rest, address);
  } else if (scheme == "unix") {
    address.kind = Address::unix_socket;
    read_socket(rest, address);
  } else if (scheme == "s3" || scheme.starts_with("http")) {
    address.kind = scheme == "s3" ? Address::s3 : Address::http;
    read_objects(scheme, rest, address);
  } else {
    address.has_tls = scheme == "rediss" || scheme == "valkeys";
    read_server(rest, address);
  }
  return address;
}

}  // namespace hawk::remote
