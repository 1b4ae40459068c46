// The command line of hipcc, and that of clang when it compiles HIP.
#include <algorithm>

#include "plugins/common/host_compiler.hpp"
#include "plugins/hipcc/command.hpp"
#include "plugins/hipcc/steps.hpp"
#include "plugins/launch/gcc_command.hpp"

namespace hawk::plugin::hipcc {
namespace {

std::optional<Reading> read_command(const Launch& launch) {
  const auto command = parse_gcc_command(launch.argv(), launch.word_reader());
  const auto is_hip_source = [](const std::string& input) { return input.ends_with(".hip"); };
  const auto name = name_of(command.compiler);
  const bool is_hipcc = holds(name, "hipcc");
  const bool is_hip = command.value("-x") == "hip" || command.has({"--hip-link"}) ||
                      std::ranges::any_of(command.inputs(), is_hip_source);
  // No other plugin knows AMD's name for clang.
  if (!is_hipcc && !is_hip && !holds(name, "amdclang")) return std::nullopt;

  Reading reading = read_gcc_command(launch, command);
  Strings flags = reading.key;
  for (const char* variable : {"HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND"}) {
    const char* value = std::getenv(variable);
    for (const auto& flag : split(value ? value : "", " ")) {
      if (auto reason = why_pass_through(flag); !reason.empty())
        reading.pass_through = std::move(reason);
      reading.uses |= uses_of_flag(flag) | (is_debug_flag(flag) ? HAWK_USES_FOLDER : 0);
      flags.push_back(flag);
    }
  }
  // With no arch, hipcc asks the machine for its GPUs.
  const auto names_arch = [](const std::string& flag) {
    return starts_as_listed(flag, "--offload-arch= --amdgpu-target= --cuda-gpu-arch=");
  };
  if (is_hipcc && std::ranges::none_of(flags, names_arch)) reading.uses |= HAWK_USES_DEVICES;
  return reading;
}

constexpr const char* compilers[] = {"hipcc", "amdclang", "amdclang++",
                                     "clang", "clang++",  nullptr};
constexpr const char* variables[] = {HAWK_HIP_VARIABLES,
                                     "HIP_PLATFORM",
                                     "HIP_COMPILER",
                                     "HIP_RUNTIME",
                                     "HIPCC_VERBOSE",
                                     "HCC_AMDGPU_TARGET",
                                     "HIP_CLANG_HCC_COMPAT_MODE",
                                     "HIP_COMPILE_CXX_AS_HIP",
                                     "CUDA_PATH",
                                     HAWK_GCC_VARIABLES,
                                     HAWK_DRIVER_VARIABLES,
                                     nullptr};
constexpr const char* sample_command[] = {"hipcc", "--offload-arch=gfx900", "-c", nullptr};
constexpr hawk_launcher launcher = {
    sizeof launcher,           compilers, variables, sample_command, read_operation<read_command>,
    steps_operation<run_steps>};

}  // namespace
}  // namespace hawk::plugin::hipcc

const hawk_launcher* hawk_plugin_launcher() {
  return &hawk::plugin::hipcc::launcher;
}
