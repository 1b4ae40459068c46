// Whether a fatbin's images are compressed, by the setting and by nvcc's flags.
#pragma once

#include "gpu/fatbin.hpp"
#include "plugins/common/host.hpp"

namespace hawk::plugin::cuda {

inline constexpr const char* compress_choices[] = {"none", "speed", "balance", "size", nullptr};
inline constexpr hawk_setting compress_setting = {
    sizeof(hawk_setting),
    "cuda.compress",
    HAWK_TYPE_CHOICE,
    HAWK_EFFECT_COMPILE,
    nullptr,
    "Compress every image of a fatbin, as nvcc's --compress-mode of that name does. By default "
    "hawk's fatbins are not compressed.",
    compress_choices};

/// The flags of nvcc that mean what cuda.compress does, unless `flags` already choose a mode.
Strings compression_flags(const Host& host, const Strings& flags);
/// The mode that nvcc would use for such an image, but none unless a flag or the setting asks.
gpu::FatbinMode compression_of(const Host& host, Strings flags, const gpu::CudaArch& image);

}  // namespace hawk::plugin::cuda
