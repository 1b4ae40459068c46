#include "gpu/read/decompress.hpp"

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "gpu/bytes.hpp"
#include "util/limits.hpp"

namespace hawk::gpu {
namespace {

[[noreturn]] void refuse_damage() {
  refuse_format("a compressed image is damaged");
}

void check_size(std::uint64_t size) {
  if (size <= limits::image_bytes) return;
  refuse_format("a compressed image claims more than the limit of " +
                std::to_string(limits::image_bytes >> 30) + " GiB");
}

// Each of these functions returns the number of input bytes that it consumed.
std::size_t unpack_lz4(std::string_view in, char* out, std::uint64_t size) {
  const bool is_whole = in.size() <= LZ4_MAX_INPUT_SIZE && size <= LZ4_MAX_INPUT_SIZE &&
                        LZ4_decompress_safe(in.data(), out, static_cast<int>(in.size()),
                                            static_cast<int>(size)) == static_cast<int>(size);
  if (!is_whole) refuse_damage();
  return in.size();
}

std::size_t unpack_zlib(std::string_view in, char* out, std::uint64_t size) {
  uLong taken = in.size(), given = size;
  const int status = uncompress2(reinterpret_cast<Bytef*>(out), &given,
                                 reinterpret_cast<const Bytef*>(in.data()), &taken);
  if (status != Z_OK || given != size) refuse_damage();
  return taken;
}

std::size_t unpack_zstd(std::string_view in, char* out, std::uint64_t size) {
  const auto taken = ZSTD_findFrameCompressedSize(in.data(), in.size());
  if (ZSTD_isError(taken) || ZSTD_decompress(out, size, in.data(), taken) != size) refuse_damage();
  return taken;
}

}  // namespace

Unpacked::Unpacked(Compression method, std::string_view& rest, std::uint64_t size) : size_(size) {
  check_size(size);
  // The buffer is not initialised, so that a wrong size commits no memory.
  data_ = std::make_unique_for_overwrite<char[]>(size);
  const auto unpack = method == Compression::lz4    ? unpack_lz4
                      : method == Compression::zlib ? unpack_zlib
                                                    : unpack_zstd;
  rest.remove_prefix(unpack(rest, data_.get(), size));
}

ZstdReader::ZstdReader(std::string_view frame)
    : frame_(frame), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

void ZstdReader::read(std::uint64_t offset, std::uint64_t length, std::string& out) {
  for (const auto size : {offset, length, out.size() + length}) check_size(size);
  if (offset < position_) {
    ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
    position_ = consumed_ = 0;
  }
  std::string block(ZSTD_DStreamOutSize(), '\0');
  ZSTD_inBuffer input{frame_.data(), frame_.size(), consumed_};
  while (position_ < offset + length) {
    const bool is_wanted = position_ >= offset;
    const auto until = is_wanted ? offset + length : offset;
    ZSTD_outBuffer output{block.data(), std::min<std::size_t>(block.size(), until - position_), 0};
    if (ZSTD_isError(ZSTD_decompressStream(context_.get(), &output, &input)) || output.pos == 0) {
      refuse_damage();
    }
    if (is_wanted) out.append(block, 0, output.pos);
    position_ += output.pos;
  }
  consumed_ = input.pos;
}

}  // namespace hawk::gpu
