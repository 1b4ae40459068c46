#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hawk {

/// Returns one zstd frame. Level 1 is the quickest, and 3 is zstd's default.
std::string zstd_compress(std::string_view bytes, int level);
/// Returns nullopt if the frame is damaged, or holds more than `most_bytes`.
std::optional<std::string> zstd_decompress(std::string_view frame, std::uint64_t most_bytes);

}  // namespace hawk
