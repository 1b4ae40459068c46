// HIP for AMD GPUs, through hipcc or a clang that knows HIP.
#include <algorithm>

#include "gpu/amd_arch.hpp"
#include "gpu/kernels.hpp"
#include "gpu/offload_bundle.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/common/probe.hpp"
#include "plugins/hipcc/toolchain.hpp"

namespace hawk::plugin::hipcc {
namespace {

void parse_archs(const Host& host, const char* text) {
  try {
    for (const auto& arch : gpu::parse_amd_archs(text, [&] { return probe_amd(host); })) {
      host.add_arch(arch.name());
    }
  } catch (const Error& error) {
    throw SettingError("hip.arch", error.what());
  }
}

void probe(const Host& host) {
  parse_archs(host, join(probe_amd(host), " ").c_str());
}

std::string why_not(const gpu::AmdArch& arch) {
  if (contains({"gfx940", "gfx941"}, arch.processor))
    return "only a few releases had it; use gfx942";
  return std::string(arch.is_known() ? "" : "there is no such arch, or ") +
         "the toolchain is too old for it; set hipcc.path to a newer hipcc or clang";
}

void plan(const Host& host, const hawk_request* request) {
  check_flags(host, "hipcc", {"--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"}, "hip.arch");
  auto flags = host.list("hipcc.flags");
  flags += {host.variable("HIPCC_COMPILE_FLAGS_APPEND"), host.variable("HIPCC_LINK_FLAGS_APPEND")};
  key_native_flags(host, clang_path(host), flags += host.list("hipcc.link_flags"));

  const auto archs = to_strings(request->archs), known = host.archs();
  for (const auto& arch : archs) {
    if (const auto parsed = gpu::AmdArch::parse(arch); !contains(known, parsed.processor)) {
      throw SettingError("hip.arch", host.version() + " cannot build " + arch + ": " +
                                         why_not(parsed) + ". It has " + join(known, ", "));
    }
    host.add_arch(arch);
  }
  if (request->emit == std::string_view("codeobject")) {
    for (const auto& arch : archs) host.add_unit(0, "codeobject", {arch});
    return;
  }
  for (std::size_t i = 0; request->sources[i]; ++i) host.add_unit(i, "object", archs);
}

// hipcc pastes its arguments into a shell command. So only plain words go on its command line, and
// all other text goes into a file that only clang reads.
class Command {
 public:
  Command(const Host& host, const Strings& archs)
      : host_(host), argv_{driver_path(host), "-" + host.text("opt_level"), "-fPIC"} {
    for (const auto& arch : archs) {
      argv_.push_back("--offload-arch=" + arch);
      if (holds(arch, "-generic")) add_unique(argv_, "-mcode-object-version=6");
    }
  }

  void add(const Strings& words) { argv_ += words; }
  // They move together, so that no flag is parted from its value.
  void add_text(const Strings& words) {
    const auto is_plain = [](const auto& word) {
      return std::ranges::all_of(split(word, ","), is_shell_safe);
    };
    (is_bare_clang(argv_.front()) || std::ranges::all_of(words, is_plain) ? argv_ : in_file_) +=
        words;
  }
  Reply run() {
    if (!in_file_.empty()) {
      write_response_file(host_, "clang.cfg", in_file_);
      argv_.insert(argv_.begin() + 1, {"--config", "./clang.cfg"});
    }
    return host_.run(argv_, amd_platform());
  }

 private:
  const Host& host_;
  Strings argv_, in_file_;
};

void add_kernels(const Host& host, const Layout& layout, const gpu::AmdImage& image) {
  if (!gpu::Elf::matches(image.bytes)) return;  // As with -fgpu-rdc, which leaves bitcode.
  const gpu::Elf elf(image.bytes);
  const auto symbols = layout.lowered_names([&](const auto& name) { return elf.pointee(name); });
  host.add_kernels(
      layout.with_names(gpu::kernels_in_code_object(elf, image.arch), image.arch, symbols));
}

void compile(const Host& host, const hawk_unit* unit) {
  const Layout layout(host, *unit, host.list("hipcc.flags"));
  const auto archs = to_strings(unit->archs);
  const bool is_object = unit->kind == std::string_view("object");
  Command command(host, archs);
  // This makes the names of static device variables, and would depend on the work folder.
  command.add({"-std=" + host.text("std"), "-cuid=" + layout.source_id(host)});
  if (!is_object) command.add({"--cuda-device-only", "--no-gpu-bundle-output"});
  command.add_text(layout.includes_and_defines());
  command.add_text(layout.path_flags(false));
  command.add_text(layout.flags);
  const auto wrapper = layout.write_wrapper(host, ".hip", "__attribute__((device, used)) void* ");
  command.add({"-c", "-x", "hip", wrapper, "-o", "unit.o"});
  const auto reply = command.run();
  conclude(host, "hipcc", {reply.status, layout.tidy_log(reply.output)});

  const auto output = host.read_output("unit.o");
  host.add_blob(is_object ? "unit.o" : archs.front(), output);
  if (!is_object) return add_kernels(host, layout, {archs.front(), output});
  auto bundle = gpu::Elf::matches(output) ? gpu::Elf(output).content(".hip_fatbin") : "";
  if (!bundle.starts_with(gpu::offload_bundle_magic)) return;
  for (const auto& image : gpu::read_offload_bundle(bundle)) add_kernels(host, layout, image);
}

void pack(const Host& host, const hawk_join* join) {
  if (join->emit == std::string_view("object"))
    return host.add_blob("object", find_blob(*join, "unit.o"));
  std::vector<gpu::AmdImage> images;
  for (const auto& arch : to_strings(join->images))
    images.push_back({arch, find_blob(*join, arch)});
  host.add_blob(join->emit, gpu::write_offload_bundle(images));
}

void link(const Host& host, const hawk_join* join) {
  Command command(host, to_strings(join->images));
  command.add({"-Wno-unused-command-line-argument", "-o", "linked"});
  if (join->emit == std::string_view("shared")) command.add({"-shared"});
  command.add(to_strings(join->files));
  command.add_text(flags_for_link(host, host.list("hipcc.flags"), *join));
  if (is_bare_clang(driver_path(host))) command.add({"--hip-link", "-lamdhip64"});
  command.add_text(flags_for_link(host, host.list("hipcc.link_flags"), *join));
  conclude(host, "hipcc", command.run());
  host.add_blob(join->emit, host.read_output("linked"));
}

constexpr const char* extensions[] = {".hip", nullptr};
constexpr const char* environment[] = {"HIPCC_COMPILE_FLAGS_APPEND",
                                       "HIPCC_LINK_FLAGS_APPEND",
                                       "ROCM_PATH",
                                       "HIP_PATH",
                                       "HIP_CLANG_PATH",
                                       "HIP_LIB_PATH",
                                       "HSA_PATH",
                                       "DEVICE_LIB_PATH",
                                       "HIP_DEVICE_LIB_PATH",
                                       HAWK_GCC_VARIABLES,
                                       nullptr};
constexpr hawk_output code_object_output = {sizeof(hawk_output), "codeobject", "co", 0};
constexpr const hawk_output* outputs[] = {&code_object_output, &object_output, &shared_output,
                                          &executable_output, nullptr};
constexpr hawk_setting path_setting = {
    sizeof(hawk_setting),
    "hipcc.path",
    HAWK_TYPE_PROGRAM,
    HAWK_EFFECT_NONE,
    nullptr,
    "The hipcc or clang++ to run. By default hipcc on PATH, else in $ROCM_PATH or /opt/rocm."};
constexpr const hawk_setting* settings[] = {&path_setting, nullptr};

constexpr hawk_plugin declaration = {
    .size = sizeof(hawk_plugin),
    .abi_major = HAWK_ABI_MAJOR,
    .abi_minor = HAWK_ABI_MINOR,
    .name = "hipcc",
    .version = "1",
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
    .link = operation<link>,
};

}  // namespace
}  // namespace hawk::plugin::hipcc

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::hipcc::declaration;
}
