// Finds NVIDIA's code in a file. A damaged file causes an input error.
#pragma once

#include "gpu/read/contents.hpp"

namespace hawk::gpu {

bool is_ptx(std::string_view bytes);
void scan_ptx(std::string_view ptx, Contents& contents);
/// Scans one or more fatbins, which may have zero padding between them.
void scan_fatbins(std::string_view bytes, Contents& contents);
/// The fatbins that nvcc and clang put in a host file.
void scan_nvidia_sections(const Elf& host, Contents& contents);

}  // namespace hawk::gpu
