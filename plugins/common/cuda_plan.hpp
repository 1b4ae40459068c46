// What nvcc and NVRTC share: archs, units and packing.
#pragma once

#include <set>

#include "gpu/cuda_arch.hpp"
#include "plugins/common/cuda_compression.hpp"
#include "plugins/common/host.hpp"

namespace hawk::plugin::cuda {

inline constexpr const char* fallback_arch = "sm_61";
inline constexpr const char* sample = R"(
extern "C" __global__ void sample(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = x[i] * SAMPLE_VALUE + i;
}
)";

inline constexpr hawk_output fatbin_output = {sizeof(hawk_output), "fatbin", "fatbin",
                                              HAWK_OUTPUT_LINKABLE};
inline constexpr hawk_output cubin_output = {sizeof(hawk_output), "cubin", "cubin",
                                             HAWK_OUTPUT_LINKABLE};
inline constexpr hawk_output ptx_output = {sizeof(hawk_output), "ptx", "ptx", HAWK_OUTPUT_LINKABLE};
inline constexpr hawk_output ltoir_output = {sizeof(hawk_output), "ltoir", "ltoir", 0};

inline constexpr hawk_setting ptx_fallback_setting = {
    sizeof(hawk_setting),
    "cuda.ptx_fallback",
    HAWK_TYPE_BOOL,
    HAWK_EFFECT_NONE,
    "true",
    "If cuda.arch names no PTX, add PTX for its newest plain arch, so that later GPUs can run it.",
    nullptr};

inline constexpr hawk_setting driver_version_setting = {
    sizeof(hawk_setting),
    "cuda.driver_version",
    HAWK_TYPE_TEXT,
    HAWK_EFFECT_NONE,
    "",
    "The CUDA version of the driver, such as 12.8. A compiler whose code it can load is preferred. "
    "A "
    "call on a GPU sets it.",
    nullptr};

/// Whether `cuda.driver_version` allows a compiler of this version, such as "13.0".
bool suits_driver(const Host& host, const std::string& version);

void parse_archs(const Host& host, const char* text);
void probe(const Host& host);

/// Returns the archs of a compiler that lists these compute capabilities, including the "a" and "f"
/// variants. `cuda_version` is major * 10 + minor.
Strings archs_with_variants(const std::set<int>& capabilities, int cuda_version);

using Codes = std::set<gpu::CudaCode>;
Strings names_of(const Codes& codes);

/// The images that the request names. Throws if the compiler lacks one.
Codes named_images(const Host& host, const hawk_request& request);
/// Returns `images` and the PTX that `cuda.ptx_fallback` adds to this output.
Codes with_ptx_fallback(const Host& host, const hawk_request& request, Codes images);
/// Returns the images that the output will hold, and reports them to the host.
Codes plan_images(const Host& host, const hawk_request& request);
/// Whether the image is the PTX that another is made from, and so needs no compile of its own.
bool is_source_of_another(const gpu::CudaCode& code, const Codes& all);
void plan_units(const Host& host, const Codes& images);

/// Reports a unit's blobs, named after their images, from `<stem>.cubin` and so on. They are
/// compressed here, since packing is done again on hits.
void add_images(const Host& host, const gpu::CudaCode& code, const std::string& stem,
                const Strings& flags);
/// Makes a fatbin of the units' blobs, or picks the one that was asked for.
void pack(const Host& host, const hawk_join* join);

}  // namespace hawk::plugin::cuda
