// HIP for AMD GPUs, through hipcc or a clang that knows HIP.
#include <algorithm>

#include "gpu/amd_arch.hpp"
#include "gpu/offload_bundle.hpp"
#include "plugins/common/device_link.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flag_reader.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/common/probe.hpp"
#include "plugins/hipcc/command.hpp"
#include "plugins/hipcc/link.hpp"

namespace hawk::plugin::hipcc {
namespace {

void parse_archs(const Host& host, const char* text) {
  try {
    for (const auto& arch :
         gpu::parse_amd_archs(text, [&] { return probe_amd(host, installed_driver(host)); })) {
      host.add_arch(arch.name());
    }
  } catch (const Error& error) {
    throw SettingError("hip.arch", error.what());
  }
}

void probe(const Host& host) {
  parse_archs(host, join(probe_amd(host, installed_driver(host)), " ").c_str());
}

std::string why_not(const gpu::AmdArch& arch) {
  if (contains({"gfx940", "gfx941"}, arch.processor))
    return "only a few releases had it; use gfx942";
  return std::string(arch.is_known() ? "" : "there is no such arch, or ") +
         "the toolchain is too old for it; set hipcc.path to a newer hipcc or clang";
}

void plan_units(const Host& host, const hawk_request& request, const Strings& archs) {
  const std::string emit = request.emit;
  const bool has_several = request.prebuilt[0] || request.sources[1];
  // With -fgpu-rdc, an object or code object from a single source is left for the user to link.
  const bool is_asked_for = (contains(host.list("hipcc.flags"), "-fgpu-rdc") &&
                             (has_several || emit == "shared" || emit == "executable")) ||
                            (has_several && emit == "codeobject");
  const bool is_off =
      plan_device_link(host, request, device_link, ".hip", is_asked_for) == DeviceLink::off;
  if (!is_off || emit != "codeobject") {
    for (std::size_t i = 0; request.sources[i]; ++i) {
      host.add_unit(i, is_off ? "object" : relocatable, archs);
    }
    return;
  }
  if (has_several) {
    throw SettingError(device_link,
                       "a codeobject can be made of several sources only by linking "
                       "them; unset it, or build them apart");
  }
  for (const auto& arch : archs) host.add_unit(0, "codeobject", {arch});
}

void read_flags(const Host& /*host*/, hawk_flags* flags) {
  read_gcc_flags(flags, "--offload-arch= --amdgpu-target= --cuda-gpu-arch=", "hip.arch");
}

void plan(const Host& host, const hawk_request* request) {
  check_flags(host, "hipcc", {"--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"}, "hip.arch");
  auto flags = host.list("hipcc.flags");
  flags += {host.variable("HIPCC_COMPILE_FLAGS_APPEND"), host.variable("HIPCC_LINK_FLAGS_APPEND")};
  key_native_flags(host, clang_path(host), flags += host.list("hipcc.link_flags"));

  auto archs = to_strings(request->archs);
  const auto known = host.archs();
  // clang lists only processors, so it is left to say for itself whether it can make SPIR-V.
  const auto is_unknown = [&](const std::string& arch) {
    return arch != gpu::amd_spirv && !contains(known, gpu::AmdArch::parse(arch).processor);
  };
  if (request->arch_origin == HAWK_ARCHS_PROBED && !std::ranges::all_of(archs, is_unknown)) {
    for (const auto& arch : archs) {
      if (is_unknown(arch)) warn_of_skipped_gpu(host, arch);
    }
    std::erase_if(archs, is_unknown);
  }
  for (const auto& arch : archs) {
    if (is_unknown(arch)) {
      throw SettingError("hip.arch", host.version() + " cannot build " + arch + ": " +
                                         why_not(gpu::AmdArch::parse(arch)) + ". It has " +
                                         join(known, ", "));
    }
    host.add_arch(arch);
  }
  plan_units(host, *request, archs);
}

void compile(const Host& host, const hawk_unit* unit) {
  const Layout layout(host, *unit, host.list("hipcc.flags"));
  const auto archs = to_strings(unit->archs);
  const bool is_object = unit->kind != std::string_view("codeobject");
  const bool is_relocatable = unit->kind == std::string_view(relocatable);
  Command command(host, archs, driver_path(host));
  if (is_relocatable) command.add({"-fgpu-rdc"});
  // clang derives the names of static device variables from the cuid, which by default would depend
  // on the work folder.
  command.add({"-std=" + host.text("std"), "-cuid=" + layout.source_id(host)});
  if (!is_object) command.add({"--cuda-device-only", "--no-gpu-bundle-output"});
  command.add_text(layout.includes_and_defines());
  command.add_text(layout.path_flags(false));
  command.add_text(layout.flags_for(false));
  const auto wrapper = layout.write_wrapper(host, ".hip", "__attribute__((device, used)) void* ");
  command.add({"-c", "-x", "hip", wrapper, "-o", "unit.o"});
  const auto reply = command.run(HAWK_RUN_IN_STEPS);
  conclude(host, "hipcc", {reply.status, layout.tidy_log(reply.output)});

  const auto output = host.read_output("unit.o");
  if (is_relocatable) return host.add_blob(relocatable_blob, output);
  host.add_blob(is_object ? "unit.o" : archs.front(), output);
  if (!is_object) return add_kernels(host, {archs.front(), output});
  for (const auto& bundle : bundles_in(output)) {
    for (const auto& image : bundle) add_kernels(host, image);
  }
}

void pack(const Host& host, const hawk_join* join) {
  if (join->emit == std::string_view("object"))
    return host.add_blob("object", find_blob(*join, "unit.o"));
  std::vector<gpu::AmdImage> images;
  for (const auto& arch : to_strings(join->images))
    images.push_back({arch, find_blob(*join, arch)});
  host.add_blob(join->emit, gpu::write_offload_bundle(images));
}

constexpr const char* extensions[] = {".hip", nullptr};
constexpr const char* environment[] = {HAWK_HIP_VARIABLES, HAWK_GCC_VARIABLES, nullptr};
constexpr hawk_output code_object_output = {sizeof(hawk_output), "codeobject", "co",
                                            HAWK_OUTPUT_LINKABLE};
constexpr const hawk_output* outputs[] = {&code_object_output, &object_output, &shared_output,
                                          &executable_output, nullptr};
constexpr hawk_setting path_setting = {
    sizeof(hawk_setting),
    "hipcc.path",
    HAWK_TYPE_PROGRAM,
    HAWK_EFFECT_NONE,
    nullptr,
    "The hipcc or clang++ to run. By default hipcc on PATH, else in $ROCM_PATH or /opt/rocm.",
    nullptr};
constexpr hawk_setting device_link_setting = {
    sizeof(hawk_setting),
    device_link,
    HAWK_TYPE_CHOICE,
    HAWK_EFFECT_COMPILE,
    nullptr,
    "Link device code across sources and libraries, which always optimises across them. By "
    "default on for several device sources.",
    device_link_choices};
constexpr const hawk_setting* settings[] = {&path_setting, &device_link_setting, nullptr};

constexpr hawk_plugin declaration = {
    .size = sizeof(hawk_plugin),
    .abi_major = HAWK_ABI_MAJOR,
    .abi_minor = HAWK_ABI_MINOR,
    .name = "hipcc",
    .version = "2",
    .target = "hip",
    .priority = 10,
    .flags = HAWK_PLUGIN_ACCEPTS_OPT_LEVEL | HAWK_PLUGIN_NAMES_ITS_INPUTS,
    .extensions = extensions,
    .outputs = outputs,
    .settings = settings,
    .environment = environment,
    .fallback_arch = nullptr,
    .sample = R"(
#include <hip/hip_runtime.h>
extern "C" __global__ void sample(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = x[i] * SAMPLE_VALUE + i;
}
)",
    .find_toolchain = hit_operation<find_toolchain>,
    .parse_archs = hit_operation<parse_archs>,
    .probe = hit_operation<probe>,
    .plan = hit_operation<plan>,
    .compile = operation<compile>,
    .pack = operation<pack>,
    .link = operation<link_output>,
    .prebuilt_extensions = object_extensions,
    .read_flags = hit_operation<read_flags>,
};

}  // namespace
}  // namespace hawk::plugin::hipcc

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::hipcc::declaration;
}

hawk_strings hawk_plugin_portable_flags() {
  static constexpr const char* flags[] = {"-ffp-contract=off", "fp-contract", nullptr};
  return flags;
}
