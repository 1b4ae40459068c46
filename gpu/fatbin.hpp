// NVIDIA's container of images. NVIDIA does not publish the format; this follows what fatbinary
// writes, and the tests compare the two.
//
//   fatbin := FatbinHeader entry*
//   entry  := FatbinEntryHeader more-header payload
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/cuda_arch.hpp"

namespace hawk::gpu {

struct FatbinHeader {
  std::uint32_t magic = 0xBA55ED50;
  std::uint16_t version = 1;
  std::uint16_t header_bytes = 16;
  std::uint64_t entry_bytes = 0;
};

struct FatbinEntryHeader {
  enum Kind : std::uint16_t { of_ptx = 1, of_cubin = 2, of_lto = 8 };
  enum Flag : std::uint64_t {
    is_64_bit = 0x1,
    for_linux = 0x10,
    lz4 = 0x2000,
    zstd = 0x8000,
    obfuscated = 0x10000,
    one_chip = 0x100000,
    one_family = 0x200000,
    has_compatibility = 0x1000000,
  };

  std::uint16_t kind = 0;
  std::uint16_t version = 0x101;
  std::uint32_t header_bytes = 0;
  std::uint64_t payload_bytes = 0;
  std::uint32_t compressed_bytes = 0;
  /// This points at an offset and a length, which locate further data.
  std::uint32_t extra_offset = 0;
  std::uint16_t code_minor = 0;
  std::uint16_t code_major = 0;
  std::uint32_t capability = 0;
  std::uint32_t name_offset = 0;
  std::uint32_t name_bytes = 0;
  std::uint64_t flags = 0;
  std::uint64_t obfuscation_key = 0;
  std::uint64_t uncompressed_bytes = 0;
};

/// A cubin or PTX to pack.
struct CudaImage {
  CudaArch arch;
  std::string_view bytes;
};

/// The modes of nvcc's --compress-mode.
enum class FatbinMode { none, speed, balance, size };

std::string write_fatbin_entry(const CudaImage& image, FatbinMode mode = FatbinMode::none);
std::string write_fatbin(const std::vector<std::string>& entries);

/// An image as a fatbin stores it, which may be compressed.
struct FatbinEntry {
  CudaArch arch;
  FatbinEntryHeader header;
  std::string_view payload;
  std::string_view bytes;  ///< The header and the payload.
};

bool is_fatbin(std::string_view bytes);
/// The images of the fatbin at the start of `rest`, which is advanced past it. Entries of an
/// unknown kind are left out. Damage throws an input error.
std::vector<FatbinEntry> read_fatbin(std::string_view& rest);

}  // namespace hawk::gpu
