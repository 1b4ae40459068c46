// HIP for AMD GPUs, through hipcc or a clang that knows HIP.
#include <algorithm>

#include "gpu/amd_arch.hpp"
#include "gpu/bytes.hpp"
#include "gpu/kernels.hpp"
#include "gpu/offload_bundle.hpp"
#include "plugins/common/device_link.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/libraries.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/common/probe.hpp"
#include "plugins/hipcc/toolchain.hpp"

namespace hawk::plugin::hipcc {
namespace {

constexpr const char* device_link = "hip.device_link";
// The kind of a unit whose device code is bitcode, and its blob.
constexpr const char* relocatable = "relocatable";
constexpr const char* relocatable_blob = "relocatable.o";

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

void plan_units(const Host& host, const hawk_request& request, const Strings& archs) {
  const std::string emit = request.emit;
  const bool has_several = request.prebuilt[0] || request.sources[1];
  // With -fgpu-rdc, an object or code object by itself is for somebody else to link.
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
  plan_units(host, *request, archs);
}

// hipcc pastes its arguments into a shell command. So only plain words go on its command line, and
// all other text goes into a file that only clang reads.
class Command {
 public:
  Command(const Host& host, const Strings& archs, const std::string& driver)
      : host_(host), argv_{driver, "-" + host.text("opt_level"), "-fPIC"} {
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

using Bundles = std::vector<std::vector<gpu::AmdImage>>;

// Of a host file, as far as they are not compressed.
Bundles bundles_in(std::string_view file) {
  Bundles bundles;
  auto rest = gpu::Elf::matches(file) ? gpu::Elf(file).content(".hip_fatbin") : "";
  for (; rest.starts_with(gpu::offload_bundle_magic); rest = gpu::skip_zeros(rest)) {
    bundles.push_back(gpu::read_offload_bundle(rest));
  }
  return bundles;
}

void add_kernels(const Host& host, const gpu::AmdImage& image) {
  if (!gpu::Elf::matches(image.bytes)) return;  // As with -fgpu-rdc, which leaves bitcode.
  const gpu::Elf elf(image.bytes);
  add_named_kernels(host, gpu::kernels_in_code_object(elf, image.arch), image.arch,
                    [&](const auto& name) { return elf.pointee(name); });
}

void compile(const Host& host, const hawk_unit* unit) {
  const Layout layout(host, *unit, host.list("hipcc.flags"));
  const auto archs = to_strings(unit->archs);
  const bool is_object = unit->kind != std::string_view("codeobject");
  const bool is_relocatable = unit->kind == std::string_view(relocatable);
  Command command(host, archs, driver_path(host));
  if (is_relocatable) command.add({"-fgpu-rdc"});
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

// As the plan decided, which this must tell from what it is given.
bool has_relocatable_code(const Host& host, const hawk_join& join) {
  const auto named = host.text(device_link);
  if (!named.empty()) return named != "off";
  const auto files = to_strings(join.files);
  return any_ends_with(files, relocatable_blob) || any_ends_with(files, "prebuilt.o") ||
         any_ends_with(files, "prebuilt.a");
}

Reply run_linker(const Host& host, const hawk_join& join, bool is_relocatable) {
  const bool is_object = join.emit == std::string_view("object");
  // hipcc always adds libraries, which an object cannot take.
  const auto driver = is_object ? clang_path(host) : driver_path(host);
  Command command(host, to_strings(join.images), driver);
  command.add({"-Wno-unused-command-line-argument", "-o", "linked"});
  if (is_object) {
    // A later link must not take the units' bitcode for code that it has yet to link.
    write_file(host.work_file("object.ld"),
               "SECTIONS { /DISCARD/ : { *(__CLANG_OFFLOAD_BUNDLE__*) } }\n");
    command.add({"-r", "-nostdlib", "-no-hip-rt", "-Wl,-T,object.ld"});
  }
  if (!is_object && join.emit != std::string_view("executable")) command.add({"-shared"});
  if (is_relocatable) {
    // The first lld on PATH may be too old for this clang's bitcode. And the object that clang
    // makes of the device code would ask for an executable stack.
    command.add_text({"-B" + parent_of(real_path(clang_path(host)))});
    command.add({"-fgpu-rdc", "-Wl,-z,noexecstack"});
  }
  command.add(to_strings(join.files));
  auto flags = flags_for_link(host, host.list("hipcc.flags"), join);
  command.add_text(flags);
  if (is_bare_clang(driver)) command.add({"--hip-link"});
  if (is_object) return command.run();

  if (is_bare_clang(driver)) command.add({"-lamdhip64"});
  const auto link_flags = flags_for_link(host, host.list("hipcc.link_flags"), join);
  command.add_text(link_flags);
  const auto rocm = parent_of(parent_of(real_path(driver)));
  for (const auto& option : run_path_options(host, flags += link_flags, {rocm + "/lib"})) {
    command.add_text({"-Wl," + option});
  }
  return command.run();
}

// Older clangs link device code only on the way to a host library, so a code object is cut from
// one.
void link(const Host& host, const hawk_join* join) {
  const bool is_relocatable = has_relocatable_code(host, *join);
  conclude(host, "hipcc", run_linker(host, *join, is_relocatable));
  const auto linked = host.read_output("linked");
  const auto bundles = is_relocatable ? bundles_in(linked) : Bundles{};
  const bool is_code_object = join->emit == std::string_view("codeobject");
  if (is_code_object && bundles.size() != 1) {
    throw Error(ErrorKind::input,
                "a code object is made of relocatable code alone; build each "
                "prebuilt input with -fgpu-rdc, and use no --offload-compress");
  }
  host.add_blob(join->emit, is_code_object ? gpu::write_offload_bundle(bundles.front()) : linked);
  for (const auto& bundle : bundles) {
    for (const auto& image : bundle) add_kernels(host, image);
  }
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
    .link = operation<link>,
    .prebuilt_extensions = object_extensions,
};

}  // namespace
}  // namespace hawk::plugin::hipcc

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::hipcc::declaration;
}
