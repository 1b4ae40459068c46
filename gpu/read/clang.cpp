//   compressed := "CCOB" version:u16 method:u16 [total:size] unpacked:size hash:u64 data
//   size       := u32 up to version 2, then u64; version 1 has no total
#include "gpu/read/clang.hpp"

#include "gpu/bytes.hpp"
#include "gpu/offload_bundle.hpp"
#include "gpu/read/decompress.hpp"

namespace hawk::gpu {
namespace {

constexpr std::string_view compressed_magic = "CCOB";

Arch arch_named(std::string_view name) {
  if (const auto nvidia = CudaArch::from_name(name)) return nvidia->as(CudaArch::Form::lto);
  try {
    return AmdArch::parse(name);
  } catch (const Error&) {
    refuse_format("an image is for " + quote(name.substr(0, 100)) + ", which is no GPU arch");
  }
}

// Whatever is not ELF is bitcode or SPIR-V, which a later step compiles.
void add_image(std::string_view name, std::string_view code, const Stored& stored,
               Contents& contents) {
  const auto arch = arch_named(name);
  if (!Elf::matches(code)) return contents.add_opaque({arch}, stored);
  const bool is_amd = std::holds_alternative<AmdArch>(arch);
  contents.add_elf(Elf(code), stored, is_amd ? std::optional(arch) : std::nullopt);
}

void add_bundle(std::string_view& rest, Contents& contents) {
  contents.begin_fatbin();
  for (const auto& [arch, code] : read_offload_bundle(rest))
    add_image(arch, code, {code}, contents);
}

// The images are compressed together, so each is given its share of the stream.
void add_compressed_bundle(std::string_view bundle, std::string_view stream, Contents& contents) {
  contents.begin_fatbin();
  const auto images = read_offload_bundle(bundle);
  std::uint64_t total = 0;
  for (const auto& image : images) total += image.bytes.size();
  const auto stream_bytes = stream.size();
  for (const auto& [arch, code] : images) {
    const auto share = stream.substr(0, share_of(stream_bytes, code.size(), total));
    stream.remove_prefix(share.size());
    add_image(arch, code, {share, code.size()}, contents);
  }
}

Unpacked unpack_bundle(std::string_view& rest) {
  constexpr const char* what = "a compressed HIP bundle";
  const auto version = load<std::uint16_t>(rest, 4, what);
  const auto method = load<std::uint16_t>(rest, 6, what);
  if (version < 1 || version > 3 || method > 1) {
    refuse_format("a HIP bundle is damaged, or compressed in a way that this hawk does not know");
  }
  const std::uint64_t size = version == 3 ? load<std::uint64_t>(rest, 16, what)
                                          : load<std::uint32_t>(rest, 4 + (4 * version), what);
  rest.remove_prefix(slice(rest, 0, version == 3 ? 32 : 16 + (4 * version), what).size());
  return {method == 0 ? Compression::zlib : Compression::zstd, rest, size};
}

// The header of one image in the format of clang's newer offloading driver.
struct OffloadHeader {
  std::uint32_t magic, version;
  std::uint64_t bytes, entry_offset, entry_bytes;
};
struct OffloadEntry {
  std::uint16_t image_kind, offload_kind;
  std::uint32_t flags;
  std::uint64_t properties_offset, properties, image_offset, image_bytes;
};

void add_offload_binary(std::string_view& rest, Contents& contents) {
  constexpr const char* what = "an image in .llvm.offloading";
  const auto header = load<OffloadHeader>(rest, 0, what);
  if (header.magic != 0xAD10FF10 || header.version != 1 || header.bytes < sizeof header) {
    refuse_format(".llvm.offloading is damaged, or of a version that this hawk does not know");
  }
  const auto binary = slice(rest, 0, header.bytes, what);
  rest.remove_prefix(binary.size());
  const auto text_at = [&](std::uint64_t pointer) {
    const auto offset = load<std::uint64_t>(binary, pointer, what);
    const auto text = binary.substr(std::min<std::uint64_t>(offset, binary.size()), 256);
    return text.substr(0, text.find('\0'));
  };
  const auto entry = load<OffloadEntry>(binary, header.entry_offset, what);
  for (std::uint64_t i = 0; i < entry.properties; ++i) {
    const auto pair = entry.properties_offset + (16 * i);
    if (text_at(pair) != "arch") continue;
    const auto arch = text_at(pair + 8);
    if (!arch.starts_with("sm_") && !holds(arch, "gfx") && arch != amd_spirv) return;
    const auto code = slice(binary, entry.image_offset, entry.image_bytes, what);
    return add_image(arch, code, {code}, contents);
  }
}

}  // namespace

bool is_offload_bundle(std::string_view bytes) {
  return bytes.starts_with(offload_bundle_magic) || bytes.starts_with(compressed_magic);
}

void scan_offload_bundles(std::string_view bytes, Contents& contents) {
  contents.add_part(Part::Form::container, {bytes});
  for (auto rest = skip_zeros(bytes); !rest.empty(); rest = skip_zeros(rest)) {
    if (rest.starts_with(compressed_magic)) {
      const auto start = rest;
      const auto unpacked = unpack_bundle(rest);
      add_compressed_bundle(unpacked.bytes(), start.substr(0, start.size() - rest.size()),
                            contents);
    } else {
      add_bundle(rest, contents);
    }
  }
}

void scan_clang_sections(const Elf& host, Contents& contents) {
  scan_offload_bundles(host.content(".hip_fatbin"), contents);
  // With -fgpu-rdc, each of an object's images has its own section. Together they count as one
  // bundle.
  contents.begin_fatbin();
  for (const auto& section : host.sections()) {
    const auto arch = std::min(section.name.find("-gfx"), section.name.find("-amdgcnspirv"));
    if (section.name.starts_with(offload_bundle_magic) && arch != std::string_view::npos) {
      const auto code = host.content(section);
      contents.add_part(Part::Form::container, {code});
      add_image(section.name.substr(arch + 1), code, {code}, contents);
    }
  }
  const auto binaries = host.content(".llvm.offloading");
  contents.add_part(Part::Form::container, {binaries});
  for (auto rest = binaries; !rest.empty(); rest = skip_zeros(rest)) {
    add_offload_binary(rest, contents);
  }
}

}  // namespace hawk::gpu
