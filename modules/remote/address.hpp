#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hawk::remote {

/// The value of `cache.remote`.
struct Address {
  enum Kind : std::uint8_t { tcp, unix_socket, folder, http, s3 };

  Kind kind = tcp;
  bool has_tls = false;  ///< For Redis.
  /// A host, a path, a bucket, or for HTTP the scheme, host and port.
  std::string place;
  std::string prefix;  ///< For HTTP and S3: the folder of the objects, with a slash at each end.
  std::string port = "6379";
  std::string user, password;
  std::string database;  ///< An empty string selects the server's default database.
  std::string shown;     ///< The URL, with stars for the password.
};

/// Throws a setting error for a bad URL. The message never quotes the URL, which may contain a
/// password.
Address parse_address(std::string_view url);

}  // namespace hawk::remote
