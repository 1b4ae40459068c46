#include "util/compression.hpp"

#include <zstd.h>

#include "hawk/error.hpp"

namespace hawk {

std::string zstd_compress(std::string_view bytes, int level) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const auto size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size)) throw Error(ErrorKind::input, ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::optional<std::string> zstd_decompress(std::string_view frame, std::uint64_t most_bytes) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > most_bytes) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) != size) return std::nullopt;
  return bytes;
}

}  // namespace hawk
