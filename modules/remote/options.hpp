#pragma once

#include "hawk/ext.hpp"
#include "modules/remote/address.hpp"
#include "modules/remote/deadline.hpp"

namespace hawk::remote {

/// What the `cache.remote` settings say.
struct Options {
  Address address;
  bool is_writable = true;
  std::string key_file, password_file, ca_file;
  Clock::duration timeout{};
  std::uint64_t max_bytes = 0;  ///< The size limit of a folder remote.
  /// For S3. The address has the key's id as its user, and the secret as its password.
  std::string endpoint{}, region{}, session_token{};
};

/// Returns nullopt if no remote is in use.
std::optional<Options> options_of(const ResolvedSettings& settings);
/// Adds what files and variables say of how to log in. Throws an input error.
void add_credentials(Options& options);
/// A secret's file, without the byte order mark and white space that an editor or `echo` may add.
std::string read_secret(const std::string& file, std::string_view what);

}  // namespace hawk::remote
