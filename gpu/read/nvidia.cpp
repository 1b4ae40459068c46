#include "gpu/read/nvidia.hpp"

#include <span>

#include "gpu/bytes.hpp"
#include "gpu/fatbin.hpp"
#include "gpu/ptx.hpp"
#include "gpu/read/cubin.hpp"
#include "gpu/read/decompress.hpp"
#include "util/limits.hpp"
#include "util/parallel.hpp"

namespace hawk::gpu {
namespace {

using Header = FatbinEntryHeader;
using Role = Fatbin::Role;
using enum CudaArch::Form;

// Up to this size, decompressing all of a cubin is quicker than two passes over it.
constexpr std::uint64_t small_cubin_bytes = 16 << 20;
constexpr std::uint64_t small_image_bytes = 256 << 10, batch_bytes = 64 << 20;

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

bool is_opaque(const FatbinEntry& entry) {
  const Header& header = entry.header;
  return header.obfuscation_key || (header.flags & Header::obfuscated) || entry.arch.form == lto ||
         (header.compressed_bytes && !(header.flags & (Header::zstd | Header::lz4)));
}

bool is_compressed(const FatbinEntry& entry) {
  return !is_opaque(entry) && (entry.header.flags & (Header::zstd | Header::lz4));
}

bool needs_only_tables(const FatbinEntry& entry, const Contents& contents) {
  return (entry.header.flags & Header::zstd) && !contents.keeps_code &&
         entry.arch.form == machine_code && entry.header.uncompressed_bytes > small_cubin_bytes;
}

// As much of an image as is needed to describe it.
struct Code {
  std::string tables;
  std::optional<Unpacked> whole;
};

Code decompress(const FatbinEntry& entry, const Contents& contents) {
  const Header& header = entry.header;
  auto packed = slice(entry.payload, 0, header.compressed_bytes, "a compressed image");
  if (needs_only_tables(entry, contents)) return {unpack_cubin_tables(packed), std::nullopt};
  const auto method = header.flags & Header::zstd ? Compression::zstd : Compression::lz4;
  return {"", Unpacked(method, packed, header.uncompressed_bytes)};
}

// The first few entries, whose code may be in memory at once.
std::span<const FatbinEntry> first_batch(std::span<const FatbinEntry> entries,
                                         const Contents& contents) {
  std::size_t count = 0;
  for (std::uint64_t bytes = 0; count < entries.size() && bytes < batch_bytes; ++count) {
    const FatbinEntry& entry = entries[count];
    if (!is_compressed(entry)) continue;
    bytes += needs_only_tables(entry, contents)
                 ? small_cubin_bytes / 2
                 : std::min(entry.header.uncompressed_bytes, batch_bytes);
  }
  return entries.first(count);
}

// Decompressing is most of the work, so a fatbin's large images share the cores.
void add_entries(std::span<const FatbinEntry> entries, Contents& contents) {
  const auto is_large = [](const FatbinEntry& each) {
    return is_compressed(each) && each.header.uncompressed_bytes > small_image_bytes;
  };
  while (!entries.empty()) {
    const auto batch = first_batch(entries, contents);
    entries = entries.subspan(batch.size());
    std::vector<Code> codes(batch.size());
    const unsigned threads = std::ranges::count_if(batch, is_large) > 1 ? default_threads() : 1;
    parallel_for(batch.size(), threads, [&](std::size_t i) {
      if (is_compressed(batch[i])) codes[i] = decompress(batch[i], contents);
    });
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const FatbinEntry& entry = batch[i];
      const auto& [tables, whole] = codes[i];
      if (is_opaque(entry)) {
        contents.add_opaque(label_of(entry), stored_as(entry));
      } else if (is_compressed(entry)) {
        add_code(entry, whole ? whole->bytes() : tables, contents);
      } else {
        add_code(entry, entry.payload, contents);
      }
    }
  }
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
    add_entries(entries, contents);
  });
}

void scan_nvidia_sections(const Elf& host, Contents& contents) {
  std::optional<int> linker_version;
  if (const auto* code = host.section(".nv_fatbin")) {
    const auto linked = device_linked_offsets(host, *code);
    for_each_fatbin(host.content(*code), contents, [&](std::uint64_t offset, const auto& entries) {
      Fatbin& fatbin = contents.begin_fatbin();
      add_entries(entries, contents);
      if (!linked.contains(offset) || fatbin.images.empty()) return;
      fatbin.role = Role::device_linked;
      linker_version = fatbin.images.front().cuda_version;
    });
  }
  for_each_fatbin(host.content("__nv_relfatbin"), contents,
                  [&](std::uint64_t, const auto& entries) {
                    contents.begin_fatbin().role = Role::relocatable;
                    if (!linker_version) return add_entries(entries, contents);
                    // The file was device-linked, so these images need not be read. The linker's
                    // output has their kernels, and comes from the same major version of the
                    // toolkit.
                    for (const auto& entry : entries)
                      contents.add_opaque(label_of(entry, *linker_version), stored_as(entry));
                  });
}

}  // namespace hawk::gpu
