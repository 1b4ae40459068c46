// CUDA through nvcc.
#include <algorithm>

#include "gpu/kernels.hpp"
#include "gpu/ptx.hpp"
#include "plugins/common/cuda_flags.hpp"
#include "plugins/common/cuda_link.hpp"
#include "plugins/common/cuda_packages.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/ptxas_report.hpp"
#include "plugins/nvcc/command.hpp"
#include "plugins/nvcc/link.hpp"
#include "plugins/nvcc/toolchain.hpp"
#include "util/files.hpp"

namespace hawk::plugin::nvcc {
namespace {

using gpu::CudaArch;
using gpu::CudaCode;

// The kind of a unit that is plain C or C++. The others are named as the outputs are.
constexpr const char* host_object = "host-object";
constexpr const char* stem = "hawk_unit";

void check_user_flags(const Host& host) {
  const Strings arch_flags = {"-arch", "--gpu-architecture", "-gencode", "--generate-code",
                              "-code", "--gpu-code"};
  check_flags(host, "nvcc", arch_flags, "cuda.arch");
  auto flags = user_flags(host);
  refuse_flags(flags, "NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS", {"-dlto", "--dlink-time-opt"},
               "cuda.device_link = lto, or --emit ltoir");
  refuse_flags(flags, "NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS", arch_flags,
               "the setting cuda.arch");
  key_native_flags(host, host_compiler_path(host), flags += host.list("nvcc.link_flags"));
}

// With LTO, a unit holds LTO-IR in place of machine code.
Strings archs_of_object(const cuda::Codes& images, DeviceLink mode) {
  Strings names;
  for (const auto& code : images) {
    const bool is_lto = mode == DeviceLink::lto && code.image.form == CudaArch::Form::machine_code;
    names.push_back((is_lto ? code.as(CudaArch::Form::lto) : code).name());
  }
  return names;
}

void plan_objects(const Host& host, const hawk_request& request, const cuda::Codes& images,
                  bool all_are_cuda) {
  for (const auto& name : to_strings(request.prebuilt)) {
    if (name.ends_with(".o") || name.ends_with(".a")) continue;
    throw Error(ErrorKind::input, "nvcc links only objects and archives with host code, and not " +
                                      quote(name) + "; emit a fatbin, cubin or ptx");
  }
  // With -rdc, an object from a single source is left for the user to link.
  const bool is_lone_object =
      request.emit == std::string_view("object") && !request.prebuilt[0] && !request.sources[1];
  const bool is_asked_for = (cuda::is_relocatable(user_flags(host)) && !is_lone_object) ||
                            (all_are_cuda && request.sources[0] && request.sources[1]);
  const auto mode =
      plan_device_link(host, request, cuda::device_link_setting.name, ".cu", is_asked_for);
  const auto archs = archs_of_object(images, mode);
  for (std::size_t i = 0; request.sources[i]; ++i) {
    if (all_are_cuda || is_device_source(request, i, ".cu")) {
      host.add_unit(i, mode == DeviceLink::off ? "object" : relocatable_object, archs);
    } else {
      host.add_unit(i, host_object, {});
    }
  }
}

void plan(const Host& host, const hawk_request* request) {
  check_user_flags(host);
  const bool all_are_cuda = language_of(user_flags(host)) == "cu";
  if (cuda::plan_linked_images(host, *request, host.list("nvcc.link_flags"), all_are_cuda)) return;
  const auto images = cuda::plan_images(host, *request);
  const std::string emit = request->emit;
  if (contains({"object", "shared", "executable"}, emit)) {
    plan_objects(host, *request, images, all_are_cuda);
  } else if (emit == "fatbin" && !host.is_on("nvcc.split_archs")) {
    host.add_unit(0, "fatbin", cuda::names_of(images));
  } else {
    cuda::plan_units(host, images);
  }
}

// nvcc keeps one PTX file for each virtual arch, and names it after the arch if there are several.
void add_kernels(const Host& host, const Layout& layout, const Strings& archs,
                 const std::string& log) {
  cuda::Codes codes;
  for (const auto& name : archs) codes.insert(CudaCode::from_name(name));
  for (const auto& each_name : archs) {
    const auto code = CudaCode::from_name(each_name);
    if (cuda::is_source_of_another(code, codes)) continue;
    const auto name = code.image.name();
    auto file = std::string(stem) + "." + code.source.name() + ".ptx";
    if (!status_of(host.work_file(file))) file = std::string(stem) + ".ptx";
    if (!status_of(host.work_file(file))) continue;
    const auto ptx = host.read_output(file);
    auto kernels = gpu::kernels_in_ptx(ptx, name);
    cuda::read_ptxas_report(log, layout.flags, kernels);
    add_named_kernels(host, kernels, name,
                      [&](const auto& each) { return gpu::ptx_pointee(ptx, each); });
  }
}

// The flags that make nvcc stop at a unit of this kind.
Strings phase_flags(const std::string& kind) {
  if (kind.ends_with("object")) return {"-c", "-Xcompiler", "-fPIC"};
  if (kind == cuda::relocatable_kind) return {"-cubin"};
  // CUDA 12 lacks -ltoir or refuses it here. Every version keeps the LTO-IR that it puts in a
  // fatbin.
  return {kind == "ltoir" ? "-fatbin" : "-" + kind};
}

void compile(const Host& host, const hawk_unit* unit) {
  const std::string kind = unit->kind;
  const bool is_for_link = kind == cuda::relocatable_kind || kind == relocatable_object;
  auto flags = user_flags(host);
  if ((is_for_link || kind == "ltoir") && !cuda::is_relocatable(flags))
    flags.emplace_back("-rdc=true");
  const Layout layout(host, *unit, flags);
  const auto archs = to_strings(unit->archs);
  const bool is_c = kind == host_object && layout.is_c(), is_object = kind.ends_with("object");

  Command command(host);
  const auto own_flags = layout.flags_for(is_c);
  if (!is_c && values_of(own_flags, "std").empty()) command.add({"-std=" + host.text("std")});
  command.add_for_host(layout.includes());
  // nvcc gives its own -D only to the preprocessor, so that an unused one changes no later step.
  command.add_user_flags(define_flags(layout.defines), "defines");
  command.add_for_host(layout.path_flags(is_gcc(host)));
  command.add_archs(archs);
  if (kind != host_object) {
    // nvcc derives the names in an anonymous namespace from this path, which by default would hold
    // the work folder. They need to differ between sources only in a device link. An object's stay
    // the same across edits, so that its host code can be reused.
    const bool is_apart = kind == "object" && !cuda::is_relocatable(layout.flags);
    const auto path = "/" + (is_apart ? "source" : layout.source_id(host)) + "/" + stem + ".cu";
    command.add({"--keep", "-Xptxas", "-v", "-Xcicc", "--orig_src_path_name," + path, "-Xcudafe",
                 "--orig_src_path_name=" + path});
  }
  // Without a seed, static names would hold the process id if relocatable code has no external
  // symbol.
  if (cuda::is_relocatable(layout.flags) && cuda::cuda_version(host) >= 129) {
    command.add({"--frandom-seed=s" + layout.source_id(host)});
  }
  command.add(phase_flags(kind));
  command.add_user_flags(own_flags, "nvcc.flags");
  const auto* extension = kind != host_object ? ".cu" : is_c ? ".c" : ".cpp";
  command.add({layout.write_wrapper(host, extension, "__device__ void* ")});
  const auto reply = command.run({}, HAWK_RUN_IN_STEPS);
  conclude(host, "nvcc",
           {reply.status, layout.tidy_log(cuda::without_ptxas_report(reply.output, layout.flags))});

  if (is_for_link) {
    cuda::add_relocatable(host, is_object ? kind : CudaCode::from_name(archs.front()).image.name(),
                          std::string(stem) + (is_object ? ".o" : ".cubin"), reply.output);
  } else if (is_object || kind == "fatbin") {
    const auto extension_out = is_object ? ".o" : ".fatbin";
    host.add_blob(std::string("unit") + extension_out,
                  host.read_output(std::string(stem) + extension_out));
  } else {
    cuda::add_images(host, CudaCode::from_name(archs.front()), stem, layout.flags);
  }
  add_kernels(host, layout, archs, reply.output);
}

// CUB and Thrust put the list of archs into their namespaces' names, so a kernel with one of their
// types in its signature would have another symbol in each image.
void check_same_kernels(const hawk_join& join) {
  std::optional<std::set<std::string_view>> first;
  for (const auto* const* blob = join.blobs; *blob; ++blob) {
    if (!std::string_view((*blob)->name).starts_with("compute_")) continue;
    std::set<std::string_view> symbols;
    for (const auto symbol : gpu::ptx_entries({(*blob)->data, (*blob)->length})) {
      // CUB adds EmptyKernel to every module, for its own use.
      if (!holds(symbol, "11EmptyKernel")) symbols.insert(symbol);
    }
    if (!first) first = symbols;
    std::vector<std::string_view> odd;
    std::ranges::set_symmetric_difference(*first, symbols, std::back_inserter(odd));
    if (odd.empty()) continue;
    throw Error(ErrorKind::compile, "the kernel " + quote(odd.front()) +
                                        " is not in every image when the archs are " +
                                        "compiled one by one; set nvcc.split_archs = false");
  }
}

void pack(const Host& host, const hawk_join* join) {
  const hawk_blob& first = *join->blobs[0];
  if (std::string_view(first.name).starts_with("unit.")) {
    return host.add_blob(join->emit, {first.data, first.length});
  }
  if (join->blobs[1] && join->blobs[2]) check_same_kernels(*join);
  cuda::pack(host, join);
}

constexpr const char* extensions[] = {".cu", nullptr};
constexpr const char* environment[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                       HAWK_GCC_VARIABLES, nullptr};
constexpr const hawk_output* outputs[] = {
    &cuda::fatbin_output, &cuda::cubin_output, &cuda::ptx_output,  &cuda::ltoir_output,
    &object_output,       &shared_output,      &executable_output, nullptr};
constexpr hawk_setting path_setting = {sizeof(hawk_setting),
                                       "nvcc.path",
                                       HAWK_TYPE_PROGRAM,
                                       HAWK_EFFECT_NONE,
                                       nullptr,
                                       "The nvcc to run. By default the one on PATH, else the one "
                                       "in $CUDA_HOME, $CUDA_PATH, /usr/local/cuda or /opt/cuda.",
                                       nullptr};
constexpr hawk_setting host_compiler_setting = {
    sizeof(hawk_setting),
    "nvcc.host_compiler",
    HAWK_TYPE_PROGRAM,
    HAWK_EFFECT_NONE,
    nullptr,
    "The compiler that nvcc uses for host code. By default $NVCC_CCBIN, else the one that nvcc "
    "chooses for itself.",
    nullptr};
constexpr hawk_setting split_setting = {
    sizeof(hawk_setting),
    "nvcc.split_archs",
    HAWK_TYPE_BOOL,
    HAWK_EFFECT_NONE,
    "true",
    "Compile and cache each arch of a fatbin by itself. False makes it in one nvcc call.",
    nullptr};
constexpr const hawk_setting* settings[] = {&path_setting,
                                            &host_compiler_setting,
                                            &split_setting,
                                            &cuda::ptx_fallback_setting,
                                            &cuda::compress_setting,
                                            &cuda::driver_version_setting,
                                            &cuda::device_link_setting,
                                            &cuda::ptxas_setting,
                                            nullptr};

constexpr hawk_plugin declaration = {
    .size = sizeof(hawk_plugin),
    .abi_major = HAWK_ABI_MAJOR,
    .abi_minor = HAWK_ABI_MINOR,
    .name = "nvcc",
    .version = "2",
    .target = "cuda",
    .priority = 20,
    .flags = HAWK_PLUGIN_ACCEPTS_OPT_LEVEL | HAWK_PLUGIN_NAMES_ITS_INPUTS,
    .extensions = extensions,
    .outputs = outputs,
    .settings = settings,
    .environment = environment,
    .fallback_arch = cuda::fallback_arch,
    .sample = cuda::sample,
    .find_toolchain = hit_operation<find_toolchain>,
    .parse_archs = hit_operation<cuda::parse_archs>,
    .probe = hit_operation<cuda::probe>,
    .plan = hit_operation<plan>,
    .compile = operation<compile>,
    .pack = operation<pack>,
    .link = operation<link_output>,
    .prebuilt_extensions = cuda::prebuilt_extensions,
    .read_flags = hit_operation<cuda::read_nvcc_flags>,
};

}  // namespace
}  // namespace hawk::plugin::nvcc

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::nvcc::declaration;
}

hawk_strings hawk_plugin_portable_flags() {
  static constexpr const char* flags[] = {"--fmad=false", "fmad", nullptr};
  return flags;
}
