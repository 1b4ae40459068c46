#include "plugins/common/probe.hpp"

#include "gpu/amd_arch.hpp"
#include "gpu/cuda_arch.hpp"
#include "util/files.hpp"

namespace hawk::plugin {
namespace {

// Jobs and containers on one machine can have the same variables but different devices. So the
// device files and control groups go into the probe's environment, and thus into the key of its
// remembered answer.
std::string access_to_devices(const std::string& folder, std::string_view prefix) {
  std::string access;
  for (const auto& name : list_folder(folder)) {
    if (name.starts_with(prefix)) access.append(name).append(" ");
  }
  if (!access.empty()) access += read_start("/proc/self/cgroup");
  return "HAWK_PROBE_FOR=" + access;
}

Strings probe(const Host& host, const char* vendor, Strings environment,
              std::initializer_list<const char*> variables) {
  // An empty variable hides every device, so it is not the same as an unset one.
  for (const char* name : variables) {
    if (const auto value = host.variable_if_set(name))
      environment.push_back(join({name, *value}, "="));
  }
  const auto reply = host.run({helper_path("probe"), vendor}, environment, HAWK_RUN_ABOUT_MACHINE);
  Strings archs;
  for (const auto& line : split(reply.status == 0 ? reply.output : "", "\n")) {
    if (line.starts_with("device ")) archs.push_back(line.substr(7));
  }
  return archs;
}

}  // namespace

Strings probe_nvidia(const Host& host) {
  auto archs = probe(host, "nvidia", {access_to_devices("/dev", "nvidia")},
                     {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES"});
  std::erase_if(archs, [](const auto& name) { return !gpu::CudaArch::from_name(name); });
  return archs;
}

Strings probe_amd(const Host& host, const std::string& compiler) {
  Strings environment = {access_to_devices("/dev/dri", "render")};
  if (!compiler.empty()) {
    environment.push_back("HAWK_PROBE_ROCM=" + parent_of(parent_of(real_path(compiler))));
  }
  Strings archs;
  for (const auto& name :
       probe(host, "amd", environment,
             {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
              "GPU_DEVICE_ORDINAL", "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "ROCM_PATH"})) {
    try {
      archs.push_back(gpu::AmdArch::parse(name).name());
    } catch (const Error&) {
      continue;  // Skip a device whose arch the driver reports in an unreadable form.
    }
  }
  return archs;
}

void warn_of_skipped_gpu(const Host& host, const std::string& arch) {
  host.warn("arch-skipped",
            host.version() + " cannot build " + arch +
                ", which is one of this machine's GPUs, so only the others are built for");
}

}  // namespace hawk::plugin
