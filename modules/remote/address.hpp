#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hawk::remote {

/// The value of `cache.remote`.
struct Address {
  enum Kind : std::uint8_t { tcp, unix_socket, folder };

  Kind kind = tcp;
  std::string place;  ///< A host, or a path.
  std::string port = "6379";
  std::string user, password;
  std::string database;  ///< An empty string selects the server's default database.
  std::string shown;     ///< The URL, with stars for the password.
};

/// Throws a setting error for a bad URL. The message never quotes the URL, which may contain a
/// password.
Address parse_address(std::string_view url);

}  // namespace hawk::remote
