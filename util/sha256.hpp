#pragma once

#include <openssl/sha.h>

#include <string>
#include <string_view>

namespace hawk {

/// The 32 bytes of a SHA-256.
using Digest = std::string;

/// Computes a SHA-256 piece by piece.
class Sha256 {
 public:
  Sha256();
  Sha256& add(std::string_view bytes);
  /// Adds the length first, so that no two lists of fields give the same bytes.
  Sha256& add_field(std::string_view bytes);
  Digest finish();

 private:
  SHA256_CTX state_{};
};

Digest sha256(std::string_view bytes);
Digest hmac_sha256(std::string_view key, std::string_view message);
std::string hex(std::string_view bytes);
/// Reverses hex(). Returns "" for a text that hex() could not have written.
std::string from_hex(std::string_view text);
/// Enough of a digest to tell two apart in a message.
std::string short_hex(std::string_view digest);

}  // namespace hawk
