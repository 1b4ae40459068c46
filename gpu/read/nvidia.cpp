#include "gpu/read/nvidia.hpp"

#include "gpu/bytes.hpp"
#include "gpu/fatbin.hpp"
#include "gpu/ptx.hpp"
#include "gpu/read/cubin.hpp"
#include "gpu/read/decompress.hpp"
#include "util/limits.hpp"

namespace hawk::gpu {
namespace {

using Header = FatbinEntryHeader;
using Role = Fatbin::Role;
using enum CudaArch::Form;

// Up to this size, decompressing all of a cubin is quicker than two passes over it.
constexpr std::uint64_t small_cubin_bytes = 16 << 20;

Image label_of(const FatbinEntry& entry, int cuda_version = 0) {
  if (entry.arch.form != ptx) return {entry.arch, cuda_version};
  return {entry.arch, 0, (entry.header.code_major * 10) + entry.header.code_minor};
}

Stored stored_as(const FatbinEntry& entry) {
  const Header& header = entry.header;
  if (header.compressed_bytes == 0) return {entry.bytes};
  return {entry.bytes,
          header.header_bytes + std::min(header.uncompressed_bytes, limits::image_bytes)};
}

void add_code(const FatbinEntry& entry, std::string_view code, Contents& contents) {
  if (entry.arch.form == ptx) return contents.add_ptx(label_of(entry), code, stored_as(entry));
  contents.add_elf(Elf(code), stored_as(entry), entry.arch);
}

void add_entry(const FatbinEntry& entry, Contents& contents) {
  const Header& header = entry.header;
  const bool is_zstd = header.flags & Header::zstd, is_lz4 = header.flags & Header::lz4;
  const bool is_hidden = header.obfuscation_key || (header.flags & Header::obfuscated) ||
                         (header.compressed_bytes && !is_zstd && !is_lz4);
  if (is_hidden || entry.arch.form == lto)
    return contents.add_opaque(label_of(entry), stored_as(entry));
  if (!is_zstd && !is_lz4) return add_code(entry, entry.payload, contents);

  auto packed = slice(entry.payload, 0, header.compressed_bytes, "a compressed image");
  if (is_zstd && !contents.keeps_code && entry.arch.form == machine_code &&
      header.uncompressed_bytes > small_cubin_bytes) {
    return add_code(entry, unpack_cubin_tables(packed), contents);
  }
  const auto method = is_zstd ? Compression::zstd : Compression::lz4;
  add_code(entry, Unpacked(method, packed, header.uncompressed_bytes).bytes(), contents);
}

// Hands each fatbin's offset and images to `visit`.
void for_each_fatbin(std::string_view bytes, Contents& contents, const auto& visit) {
  contents.add_part(Part::Form::container, {bytes});
  for (auto rest = skip_zeros(bytes); !rest.empty(); rest = skip_zeros(rest)) {
    const auto offset = bytes.size() - rest.size();
    visit(offset, read_fatbin(rest));
  }
}

// What the host code hands to the CUDA runtime for each fatbin.
struct Wrapper {
  enum : std::uint32_t { wrapper_magic = 0x466243B1, device_linked = 2 };
  std::uint32_t magic, version;
  std::uint64_t fatbin, inputs;
};

// The offsets in `code` of the device linker's outputs.
std::set<std::uint64_t> device_linked_offsets(const Elf& host, const Elf::Section& code) {
  const auto* section = host.section(".nvFatBinSegment");
  if (!section) return {};
  const auto wrappers = host.content(*section);
  const auto pointers = host.relative_pointers(*section);
  std::set<std::uint64_t> offsets;
  for (std::size_t at = 0; at + sizeof(Wrapper) <= wrappers.size(); at += alignof(Wrapper)) {
    const auto wrapper = load<Wrapper>(wrappers, at, "a fatbin's wrapper");
    if (wrapper.magic != Wrapper::wrapper_magic || wrapper.version != Wrapper::device_linked) {
      continue;
    }
    // In an object the pointer and the section's address are 0, which finds its only fatbin.
    const auto pointer = pointers.find(at + offsetof(Wrapper, fatbin));
    offsets.insert((pointer == pointers.end() ? wrapper.fatbin : pointer->second) -
                   code.header.sh_addr);
  }
  return offsets;
}

}  // namespace

bool is_ptx(std::string_view bytes) {
  return ptx_first_word(bytes.substr(0, 1 << 20)) == ".version";
}

void scan_ptx(std::string_view text, Contents& contents) {
  const auto version = ptx_version(text);
  const auto target = CudaArch::from_name(ptx_directive(text, ".target"));
  if (!version || !target) refuse_format("the PTX lacks a valid .version or .target");
  contents.begin_fatbin();
  contents.add_part(Part::Form::container, {text});
  contents.add_ptx({target->as(ptx), 0, *version}, text, {text});
}

void scan_fatbins(std::string_view bytes, Contents& contents) {
  for_each_fatbin(bytes, contents, [&](std::uint64_t, const auto& entries) {
    contents.begin_fatbin();
    for (const auto& entry : entries) add_entry(entry, contents);
  });
}

void scan_nvidia_sections(const Elf& host, Contents& contents) {
  std::optional<int> linker_version;
  if (const auto* code = host.section(".nv_fatbin")) {
    const auto linked = device_linked_offsets(host, *code);
    for_each_fatbin(host.content(*code), contents, [&](std::uint64_t offset, const auto& entries) {
      Fatbin& fatbin = contents.begin_fatbin();
      for (const auto& entry : entries) add_entry(entry, contents);
      if (!linked.contains(offset) || fatbin.images.empty()) return;
      fatbin.role = Role::device_linked;
      linker_version = fatbin.images.front().cuda_version;
    });
  }
  for_each_fatbin(
      host.content("__nv_relfatbin"), contents, [&](std::uint64_t, const auto& entries) {
        contents.begin_fatbin().role = Role::relocatable;
        for (const auto& entry : entries) {
          // If the file was device-linked, these images need not be read. The linker's output has
          // their kernels, and comes from the same major version of the toolkit.
          linker_version ? contents.add_opaque(label_of(entry, *linker_version), stored_as(entry))
                         : add_entry(entry, contents);
        }
      });
}

}  // namespace hawk::gpu
