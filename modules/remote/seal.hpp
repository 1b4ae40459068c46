// A record as it travels between machines:
//
//   sealed    := "hawk" version:u8 checksum[32] signature[32] body
//   body      := the record, as one zstd frame
//   content   := SHA-256(length of name:u64, name, body)
//   signature := HMAC-SHA-256(key, content), or zeros
//   checksum  := SHA-256(content, signature)
//
// The name is part of the hash, so an intact record under the wrong name is rejected too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hawk::remote {

/// Seals and opens records, with a key or without.
class Sealer {
 public:
  /// An empty `key_file` means no key. Throws an input error if the file holds no valid key.
  explicit Sealer(const std::string& key_file);

  std::string seal(std::string_view name, std::string_view record) const;
  /// Returns the record, or nullopt if it must not be used. In that case `why` gets the reason,
  /// worded as the end of a sentence.
  std::optional<std::string> open(std::string_view name, std::string_view sealed,
                                  std::uint64_t most_bytes, std::string& why) const;
  bool signs() const { return !key_.empty(); }

 private:
  std::string signature_of(std::string_view content) const;

  std::string key_;
};

}  // namespace hawk::remote
