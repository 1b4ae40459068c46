#include "plugins/common/diagnose.hpp"

#include <array>

#include "gpu/kernels.hpp"

namespace hawk::plugin {
namespace {

struct Symptom {
  std::string_view words;  // The text to find in the log, in lower case.
  ErrorKind kind;
  std::string_view hint;
};

constexpr std::string_view for_missing_header =
    "add the header's folder with -I or include_dirs, or check its name";
constexpr std::string_view for_host_call =
    "device code is stricter than host code: it can call only __device__ functions, and most of "
    "the standard library is not. Mark the function __host__ __device__, or use a device version";

constexpr std::string_view for_exception =
    "device code is stricter than host code: it has no exceptions. Return a status, or use assert";

constexpr std::string_view for_undefined_device_symbol =
    "link the source that defines it, or name its library in the plugin's link_flags. A source by "
    "itself is linked only if the target's device_link is on, and a prebuilt one only if it is "
    "relocatable";

// The first symptom that matches is used.
constexpr auto symptoms = std::to_array<Symptom>({
    {"no space left on device", ErrorKind::input,
     "the compiler's disk is full; free some space, or set temp_dir"},
    {"unsupported gnu version", ErrorKind::toolchain, "set nvcc.host_compiler to an older g++"},
    {"unsupported gpu architecture", ErrorKind::toolchain,
     "the toolkit is older than the arch, or has dropped it; install one that has it"},
    {"unsupported .version", ErrorKind::toolchain,
     "the PTX is newer than the toolkit; set cuda.ptxas to a ptxas that knows its version"},
    {"cannot find rocm device library", ErrorKind::toolchain,
     "install ROCm's device libraries, or name their folder with --hip-device-lib-path in "
     "hipcc.flags"},
    {"calling a constexpr __host__ function", ErrorKind::compile,
     "device code is stricter than host code: use the cuda::std version, or add "
     "--expt-relaxed-constexpr to nvcc.flags"},
    {"calling a __host__ function", ErrorKind::compile, for_host_call},
    {"call to __host__ function from", ErrorKind::compile, for_host_call},
    {"reference to __host__ function", ErrorKind::compile, for_host_call},
    {"undefined in device code", ErrorKind::compile, for_host_call},
    {"reference to __host__ variable", ErrorKind::compile, for_host_call},
    {"does not support exception handling", ErrorKind::compile, for_exception},
    {"cannot use 'throw' in", ErrorKind::compile, for_exception},
    {"cannot use 'try' in", ErrorKind::compile, for_exception},
    {"host functions are not allowed in jit mode", ErrorKind::compile,
     "NVRTC takes only device code; mark the function __device__, or use the plugin nvcc"},
    {".h: no such file or directory", ErrorKind::compile, for_missing_header},
    {".hpp: no such file or directory", ErrorKind::compile, for_missing_header},
    {".cuh: no such file or directory", ErrorKind::compile, for_missing_header},
    {"' file not found", ErrorKind::compile, for_missing_header},
    {": parsing error near", ErrorKind::compile,
     "check any inline PTX. With -lineinfo or -G, a file's name also must hold no quote or "
     "backslash"},
    {"cannot find -l", ErrorKind::compile,
     "check the library's name, or add its folder with -L in the plugin's link_flags"},
    {"undefined reference to '__cuda", ErrorKind::compile,
     "device code that calls the CUDA runtime needs -lcudadevrt in the plugin's link_flags"},
    {"multiple definition of `__hip_fatbin'", ErrorKind::compile,
     "this clang allows one device link in a program, and a prebuilt object has had one; set "
     "hip.device_link to off"},
    {"without lto enabled", ErrorKind::compile, "set cuda.device_link to lto"},
    {"requires that all inputs have ltoir", ErrorKind::compile,
     "linked PTX can be made only of sources and LTO-IR; build machine code instead"},
    {"unresolved extern function", ErrorKind::compile, for_undefined_device_symbol},
    {"undefined hidden symbol", ErrorKind::compile, for_undefined_device_symbol},
    {"undefined protected symbol", ErrorKind::compile, for_undefined_device_symbol},
    {"undefined reference to", ErrorKind::compile,
     "link the source that defines it, or name its library in the plugin's link_flags"},
});

// NVIDIA's tools print only the mangled name of a symbol, so add its name in the source.
std::string with_source_name(std::string complaint) {
  const auto start = complaint.find("'_Z");
  if (start == std::string::npos) return complaint;
  const auto end = complaint.find('\'', start + 1);
  if (end == std::string::npos) return complaint;
  const auto symbol = complaint.substr(start + 1, end - start - 1), name = gpu::source_name(symbol);
  return name == symbol ? complaint : complaint.insert(end + 1, " (" + name + ")");
}

}  // namespace

std::string first_complaint(const std::string& log) {
  for (const auto& line : split(log, "\n")) {
    const auto text = lower(line);
    if (holds(text, "error") || holds(text, "fatal") || holds(text, "undefined reference") ||
        holds(text, "cannot find -l") || holds(text, "multiple definition")) {
      return std::string(trim(line).substr(0, 400));
    }
  }
  return {};
}

void conclude(const Host& host, const std::string& tool, const Reply& reply) {
  if (reply.status == 0) return host.log(reply.output);
  auto message = with_source_name(first_complaint(reply.output));
  if (message.empty()) {
    message =
        tool + (reply.status > 128 ? " was ended by signal " + std::to_string(reply.status - 128)
                                   : " ended with status " + std::to_string(reply.status));
  }
  const auto log = lower(reply.output);
  for (const auto& [words, kind, hint] : symptoms) {
    if (!holds(log, words)) continue;
    // The user needs to know the versions to fix a toolchain error.
    const auto versions = kind == ErrorKind::toolchain ? " (this is " + host.version() + ")" : "";
    throw Error(kind, message.append("\n").append(hint).append(versions), reply.output);
  }
  throw Error(ErrorKind::compile, message, reply.output);
}

}  // namespace hawk::plugin
