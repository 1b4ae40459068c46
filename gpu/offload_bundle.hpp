// Clang's container of AMD code objects.
//
//   bundle := "__CLANG_OFFLOAD_BUNDLE__" count:u64 (offset:u64 size:u64 length:u64 id){count} data
//   id     := kind "-" triple "-" target-id
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hawk::gpu {

inline constexpr std::string_view offload_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";

/// A code object and its target ID.
struct AmdImage {
  std::string arch;
  std::string_view bytes;
};

std::string write_offload_bundle(const std::vector<AmdImage>& images);
/// The device images of the uncompressed bundle at the start of `rest`, which is advanced past it.
std::vector<AmdImage> read_offload_bundle(std::string_view& rest);

}  // namespace hawk::gpu
