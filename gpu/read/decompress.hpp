// Decompresses images. Damaged data, or a size over limits::image_bytes, causes an input error.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;

namespace hawk::gpu {

enum class Compression { lz4, zlib, zstd };

/// Decompressed bytes.
class Unpacked {
 public:
  /// Decompresses one stream from the start of `rest` into `size` bytes, and advances `rest` past
  /// it. An LZ4 block has no end marker, so it must be all of `rest`.
  Unpacked(Compression method, std::string_view& rest, std::uint64_t size);

  std::string_view bytes() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;
  std::uint64_t size_;
};

/// Reads pieces of a zstd frame without holding all of it. Reading an earlier offset restarts the
/// decompression.
class ZstdReader {
 public:
  explicit ZstdReader(std::string_view frame);

  /// Appends `length` bytes from `offset` to `out`.
  void read(std::uint64_t offset, std::uint64_t length, std::string& out);

 private:
  std::string_view frame_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::size_t consumed_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace hawk::gpu
