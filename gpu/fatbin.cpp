#include "gpu/fatbin.hpp"

#include <lz4hc.h>

#include "gpu/bytes.hpp"
#include "gpu/elf.hpp"
#include "gpu/ptx.hpp"
#include "util/compression.hpp"

namespace hawk::gpu {
namespace {

using Header = FatbinEntryHeader;
static_assert(sizeof(FatbinHeader) == 16 && sizeof(Header) == 64);

// These levels give the sizes that fatbinary does.
std::string compressed(std::string_view bytes, FatbinMode mode) {
  if (mode != FatbinMode::speed) return zstd_compress(bytes, mode == FatbinMode::size ? 19 : 4);
  const auto size = static_cast<int>(bytes.size());
  std::string block(LZ4_compressBound(size), '\0');
  // NOLINTNEXTLINE(*-stringview-data-usage): its size is passed too.
  block.resize(LZ4_compress_HC(bytes.data(), block.data(), size, LZ4_compressBound(size), 2));
  return block;
}

std::optional<CudaArch> arch_of(const Header& header) {
  using enum CudaArch::Form;
  const auto kind = header.kind;
  if (kind != Header::of_cubin && kind != Header::of_ptx && kind != Header::of_lto)
    return std::nullopt;
  if (header.capability < 10 || header.capability > 999) {
    refuse_format("an image of a fatbin names no arch");
  }
  CudaArch arch{kind == Header::of_cubin ? machine_code
                : kind == Header::of_ptx ? ptx
                                         : lto,
                static_cast<int>(header.capability)};
  if (header.flags & Header::one_family) arch.suffix = 'f';
  if (header.flags & Header::one_chip) arch.suffix = 'a';
  return arch;
}

}  // namespace

bool is_fatbin(std::string_view bytes) {
  return bytes.starts_with("\x50\xED\x55\xBA");
}

std::vector<FatbinEntry> read_fatbin(std::string_view& rest) {
  const auto outer = load<FatbinHeader>(rest, 0, "a fatbin");
  if (!is_fatbin(rest) || outer.header_bytes < sizeof outer) {
    refuse_format("the header of a fatbin is damaged");
  }
  auto body = slice(rest, outer.header_bytes, outer.entry_bytes, "a fatbin");
  rest.remove_prefix(outer.header_bytes + body.size());

  constexpr const char* what = "an image of a fatbin";
  std::vector<FatbinEntry> entries;
  while (!body.empty()) {
    const auto header = load<Header>(body, 0, what);
    if (header.header_bytes < sizeof header) refuse_format("the header of an image is damaged");
    const auto payload = slice(body, header.header_bytes, header.payload_bytes, what);
    const auto bytes = body.substr(0, header.header_bytes + payload.size());
    body.remove_prefix(bytes.size());
    if (const auto arch = arch_of(header)) entries.push_back({*arch, header, payload, bytes});
  }
  return entries;
}

std::string write_fatbin_entry(const CudaImage& image, FatbinMode mode) {
  Header header;
  header.capability = image.arch.capability;
  header.flags = Header::is_64_bit | Header::for_linux;
  if (image.arch.suffix)
    header.flags |= image.arch.suffix == 'a' ? Header::one_chip : Header::one_family;

  std::string payload(image.bytes);
  std::optional<std::string_view> extra;
  if (image.arch.form == CudaArch::Form::ptx) {
    const int version = ptx_version(image.bytes).value_or(0);
    header.kind = Header::of_ptx;
    header.code_major = version / 10;
    header.code_minor = version % 10;
    payload = strip_ptx(image.bytes) + '\0';
    extra = "";  // For PTX, this field holds options for the driver's compiler.
  } else {
    const Elf cubin(image.bytes);
    header.kind = Header::of_cubin;
    // The version comes from e_ident, because CUDA 11 and 12 keep the toolkit's version in
    // e_version.
    header.code_major = cubin.header().e_ident[EI_VERSION];
    header.code_minor = cubin.header().e_ident[EI_ABIVERSION];
    if (!cubin.content(".nv.merc.symtab").empty()) {
      header.flags |= Header::has_compatibility;
      extra = cubin.content(".nv.compat");
    }
  }
  std::string more;
  if (extra) {
    header.extra_offset = sizeof header;
    append(more, std::uint32_t{sizeof header + 8});
    append(more, static_cast<std::uint32_t>(extra->size()));
    // fatbinary leaves a zero before the data.
    more.append(1, '\0').append(*extra).resize(8 + round_up(extra->size() + 1, 8));
  }
  // A larger image is beyond LZ4, and near the limit of the header's 32-bit field.
  if (mode != FatbinMode::none && payload.size() <= LZ4_MAX_INPUT_SIZE) {
    header.flags |= mode == FatbinMode::speed ? Header::lz4 : Header::zstd;
    header.uncompressed_bytes = payload.size();
    payload = compressed(payload, mode);
    header.compressed_bytes = payload.size();
  }
  payload.resize(round_up(payload.size(), 8));
  header.header_bytes = sizeof header + more.size();
  header.payload_bytes = payload.size();
  std::string out;
  append(out, header);
  return out.append(more).append(payload);
}

std::string write_fatbin(const std::vector<std::string>& entries) {
  FatbinHeader header;
  for (const auto& entry : entries) header.entry_bytes += entry.size();
  std::string out;
  append(out, header);
  for (const auto& entry : entries) out += entry;
  return out;
}

}  // namespace hawk::gpu
