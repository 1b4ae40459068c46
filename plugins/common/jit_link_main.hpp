// The helper that runs nvJitLink in a process that can be stopped:
//
//   linker LIBRARY COUNT FILE{COUNT} -arch=ARCH OPTION... [-ptx]
//     prints the log, and writes the cubin or the PTX
#pragma once

namespace hawk::plugin::cuda {

inline constexpr const char* jit_link_output = "linked";

/// The helper's exit status.
enum JitLinkStatus { jit_link_done, jit_link_failed, jit_link_option_refused, jit_link_broken };

}  // namespace hawk::plugin::cuda
