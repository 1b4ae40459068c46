// The device linking code that nvcc and NVRTC share. Both link a fatbin, cubin or PTX with
// nvJitLink.
//
// A linker cannot turn machine code back into PTX. So the output can be PTX only if every input is
// LTO-IR.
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
inline constexpr hawk_setting ptxas_setting = {
    sizeof(hawk_setting),
    "cuda.ptxas",
    HAWK_TYPE_PROGRAM,
    HAWK_EFFECT_LINK,
    nullptr,
    "The ptxas that assembles a lone .ptx source, for PTX that is newer than the toolkit.",
    nullptr};
inline constexpr const char* prebuilt_extensions[] = {".ltoir", ".ptx", ".cubin", ".fatbin",
                                                      ".o",     ".a",   nullptr};

/// The kind of a unit that is relocatable machine code for one arch.
inline constexpr const char* relocatable_kind = "relocatable";

/// Plans a linked fatbin, cubin or PTX. Returns false if the request needs no such link. If
/// `all_are_cuda`, every source is device code whatever its extension.
bool plan_linked_images(const Host& host, const hawk_request& request, const Strings& link_flags,
                        bool all_are_cuda);

/// Reports a unit's code and its register spills for the link. The code's blob keeps the extension
/// of `file`, which the linker needs.
void add_relocatable(const Host& host, const std::string& name, const std::string& file,
                     const std::string& log);
/// Collects the register spills of the units called `name`, and those in the link's own log.
gpu::Spills spills_of(const hawk_join& join, const std::string& name, const std::string& log);
/// Reports the kernels of a linked image.
void add_linked_kernels(const Host& host, const gpu::CudaArch& arch, std::string_view cubin,
                        const gpu::Spills& spills);
/// Translates the compiler's floating-point flags into options for the link-time optimiser, because
/// LTO-IR does not carry them.
Strings math_options(const Strings& flags);
/// Does what `conclude` does, for the reply of a device linker.
void conclude_link(const Host& host, const std::string& tool, Reply reply, const Strings& flags);

/// What the plugin gives to nvJitLink.
struct JitLink {
  std::string plugin;
  Strings library_folders;  ///< The toolkit's library folders, which also hold nvJitLink.
  Strings compile_flags;
};

/// Makes a fatbin, cubin or PTX.
void link_images(const Host& host, const hawk_join& join, const JitLink& setup);
/// Makes `<stem>.cubin` of `<stem>.ptx`, and returns ptxas's report.
std::string assemble(const Host& host, const gpu::CudaArch& arch, const std::string& stem,
                     const JitLink& setup);

}  // namespace hawk::plugin::cuda
