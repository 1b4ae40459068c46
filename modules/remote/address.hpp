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
  std::string database;  ///< Empty for the server's first.
  std::string shown;     ///< The URL, with stars for the password.
};

/// Throws a setting error that repeats nothing of the text, which may hold a password.
Address parse_address(std::string_view url);

}  // namespace hawk::remote
