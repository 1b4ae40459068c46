// Finding NVIDIA's code. Damage throws an input error.
#pragma once

#include "gpu/read/contents.hpp"

namespace hawk::gpu {

bool is_ptx(std::string_view bytes);
void scan_ptx(std::string_view ptx, Contents& contents);
/// One or more fatbins, with zeros between them.
void scan_fatbins(std::string_view bytes, Contents& contents);
/// The fatbins that nvcc and clang put in a host file.
void scan_nvidia_sections(const Elf& host, Contents& contents);

}  // namespace hawk::gpu
