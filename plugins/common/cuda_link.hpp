// What nvcc and NVRTC share of device linking. Both leave a fatbin, cubin or PTX to nvJitLink.
//
// A linker turns machine code into machine code only. So PTX can come out only if all that goes in
// is LTO-IR.
#pragma once

#include "plugins/common/cuda_plan.hpp"
#include "plugins/common/device_link.hpp"
#include "plugins/common/ptxas_report.hpp"

namespace hawk::plugin::cuda {

inline constexpr hawk_setting device_link_setting = {
    sizeof(hawk_setting),
    "cuda.device_link",
    HAWK_TYPE_CHOICE,
    HAWK_EFFECT_COMPILE,
    nullptr,
    "Link device code across sources and libraries; with lto, also optimise across them. By "
    "default on for several device sources.",
    device_link_choices};
inline constexpr const char* prebuilt_extensions[] = {".ltoir", ".ptx", ".cubin", ".fatbin",
                                                      ".o",     ".a",   nullptr};

/// The kind of a unit that is relocatable machine code for one arch.
inline constexpr const char* relocatable_kind = "relocatable";

/// Plans a fatbin, cubin or PTX that is linked, or returns false if the request is for none.
/// `all_are_cuda` says that a source's extension does not make it host code.
bool plan_linked_images(const Host& host, const hawk_request& request, const Strings& link_flags,
                        bool all_are_cuda);

/// Reports a unit's code for the link, under a name with the linker's extension, and its spills.
void add_relocatable(const Host& host, const std::string& name, const std::string& file,
                     const std::string& log);
/// Those of the units whose names start with `name`, and those in the link's own log.
gpu::Spills spills_of(const hawk_join& join, const std::string& name, const std::string& log);
/// Reports the kernels of a linked image.
void add_linked_kernels(const Host& host, const gpu::CudaArch& arch, std::string_view cubin,
                        const gpu::Spills& spills);
/// The compiler's flags on floating point, as options of the link-time optimiser. LTO-IR does not
/// carry them there.
Strings math_options(const Strings& flags);
/// As `conclude`, for a device linker.
void conclude_link(const Host& host, const std::string& tool, Reply reply, const Strings& flags);

/// What the plugin gives to nvJitLink.
struct JitLink {
  std::string plugin;
  Strings library_folders;  ///< The toolkit's, which hold nvJitLink too.
  Strings compile_flags;
};

/// Makes a fatbin, cubin or PTX.
void link_images(const Host& host, const hawk_join& join, const JitLink& setup);

}  // namespace hawk::plugin::cuda
