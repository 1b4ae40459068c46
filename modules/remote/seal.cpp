#include "modules/remote/seal.hpp"

#include <openssl/crypto.h>

#include "hawk/error.hpp"
#include "modules/remote/options.hpp"
#include "util/compression.hpp"
#include "util/sha256.hpp"

namespace hawk::remote {
namespace {

constexpr std::string_view seal_mark = "hawk\x01";
constexpr std::size_t digest_bytes = 32, seal_bytes = seal_mark.size() + (2 * digest_bytes);
constexpr std::size_t least_key_bytes = 16;

Digest content_of(std::string_view name, std::string_view body) {
  return Sha256().add_field(name).add(body).finish();
}

}  // namespace

Sealer::Sealer(const std::string& key_file) {
  if (key_file.empty()) return;
  key_ = read_secret(key_file, "cache.remote_key_file");
  if (key_.size() < least_key_bytes) {
    throw Error(ErrorKind::input, "cache.remote_key_file " + quote(key_file) +
                                      " holds under 16 bytes; 'openssl rand -hex 32' makes a key");
  }
}

std::string Sealer::signature_of(std::string_view content) const {
  return signs() ? hmac_sha256(key_, content) : std::string(digest_bytes, '\0');
}

std::string Sealer::seal(std::string_view name, std::string_view record) const {
  const auto body = zstd_compress(record, 3);
  const auto content = content_of(name, body);
  const auto signature = signature_of(content);
  return std::string(seal_mark) + sha256(content + signature) + signature + body;
}

std::optional<std::string> Sealer::open(std::string_view name, std::string_view sealed,
                                        std::uint64_t most_bytes, std::string& why) const {
  why = "is damaged";
  if (sealed.size() < seal_bytes || !sealed.starts_with(seal_mark)) return std::nullopt;
  const auto checksum = sealed.substr(seal_mark.size(), digest_bytes);
  const auto signature = sealed.substr(seal_bytes - digest_bytes, digest_bytes);
  const auto body = sealed.substr(seal_bytes);
  const auto content = content_of(name, body);
  if (checksum != Sha256().add(content).add(signature).finish()) return std::nullopt;
  if (signs() && CRYPTO_memcmp(signature.data(), signature_of(content).data(), digest_bytes) != 0) {
    why = signature.find_first_not_of('\0') == std::string_view::npos
              ? "is not signed, and cache.remote_key_file is set"
              : "was not signed with the key in cache.remote_key_file";
    return std::nullopt;
  }
  return zstd_decompress(body, most_bytes);
}

}  // namespace hawk::remote
