// Finds GPU code in clang's containers. A damaged container causes an input error.
#pragma once

#include "gpu/read/contents.hpp"

namespace hawk::gpu {

bool is_offload_bundle(std::string_view bytes);
/// Scans one or more HIP bundles, which may be compressed and may have zero padding between them.
void scan_offload_bundles(std::string_view bytes, Contents& contents);
/// The bundles and loose images that clang puts in a host file.
void scan_clang_sections(const Elf& host, Contents& contents);

}  // namespace hawk::gpu
