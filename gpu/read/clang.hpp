// Finding code in clang's containers. Damage throws an input error.
#pragma once

#include "gpu/read/contents.hpp"

namespace hawk::gpu {

bool is_offload_bundle(std::string_view bytes);
/// One or more HIP bundles, compressed or not, with zeros between them.
void scan_offload_bundles(std::string_view bytes, Contents& contents);
/// The bundles and loose images that clang puts in a host file.
void scan_clang_sections(const Elf& host, Contents& contents);

}  // namespace hawk::gpu
