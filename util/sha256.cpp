#include "util/sha256.hpp"

#include <charconv>
#include <cstdint>

namespace hawk {

Sha256::Sha256() {
  SHA256_Init(&state_);
}

Sha256& Sha256::add(std::string_view bytes) {
  SHA256_Update(&state_, bytes.data(), bytes.size());
  return *this;
}

Sha256& Sha256::add_field(std::string_view bytes) {
  const std::uint64_t length = bytes.size();
  SHA256_Update(&state_, &length, sizeof length);
  return add(bytes);
}

Digest Sha256::finish() {
  Digest digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &state_);
  return digest;
}

Digest sha256(std::string_view bytes) {
  return Sha256().add(bytes).finish();
}

// This implements RFC 2104 directly, because OpenSSL's HMAC goes through its EVP layer.
Digest hmac_sha256(std::string_view key, std::string_view message) {
  std::string inner = key.size() > SHA256_CBLOCK ? sha256(key) : std::string(key);
  inner.resize(SHA256_CBLOCK);
  std::string outer = inner;
  for (char& byte : inner) byte ^= 0x36;
  for (char& byte : outer) byte ^= 0x5C;
  return Sha256().add(outer).add(Sha256().add(inner).add(message).finish()).finish();
}

std::string hex(std::string_view bytes) {
  std::string out;
  for (const unsigned char byte : bytes) {
    out += "0123456789abcdef"[byte >> 4];
    out += "0123456789abcdef"[byte & 15];
  }
  return out;
}

std::string from_hex(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    unsigned char byte = 0;
    std::from_chars(&text[2 * i], &text[2 * i] + 2, byte, 16);
    bytes[i] = static_cast<char>(byte);
  }
  return hex(bytes) == text ? bytes : "";
}

std::string short_hex(std::string_view digest) {
  return hex(digest.substr(0, 8));
}

}  // namespace hawk
