// CUDA through nvcc.
#include <algorithm>

#include "gpu/kernels.hpp"
#include "gpu/ptx.hpp"
#include "plugins/common/cuda_plan.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/common/ptxas_report.hpp"
#include "plugins/nvcc/command.hpp"
#include "plugins/nvcc/toolchain.hpp"
#include "util/files.hpp"

namespace hawk::plugin::nvcc {
namespace {

using gpu::CudaArch;

// The kind of a unit that is plain C or C++. The others are named as the outputs are.
constexpr const char* host_object = "host-object";
constexpr const char* stem = "hawk_unit";

void check_user_flags(const Host& host) {
  const Strings arch_flags = {"-arch", "--gpu-architecture", "-gencode", "--generate-code",
                              "-code", "--gpu-code"};
  check_flags(host, "nvcc", arch_flags, "cuda.arch");
  refuse_flags(host.list("nvcc.flags"), "nvcc.flags", {"-ccbin", "--compiler-bindir"},
               "the setting nvcc.host_compiler");
  auto flags = user_flags(host);
  refuse_flags(flags, "nvcc.flags", {"-dlto", "--dlink-time-opt"}, "--emit ltoir");
  refuse_flags(flags, "NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS", arch_flags,
               "the setting cuda.arch");
  key_native_flags(host, host_compiler_path(host), flags += host.list("nvcc.link_flags"));
}

void plan(const Host& host, const hawk_request* request) {
  check_user_flags(host);
  const auto images = cuda::plan_images(host, *request);
  const auto archs = gpu::CudaArchList{images}.names();
  const std::string emit = request->emit;
  if (emit == "fatbin" && !host.is_on("nvcc.split_archs")) return host.add_unit(0, "fatbin", archs);
  if (!contains({"object", "shared", "executable"}, emit)) return cuda::plan_units(host, images);

  // Beside .cu files, others are host code. By themselves, they were meant as CUDA.
  const auto sources = to_strings(request->sources);
  const auto is_cuda = [](const std::string& name) { return name.ends_with(".cu"); };
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const bool is_host = !is_cuda(sources[i]) && std::ranges::any_of(sources, is_cuda) &&
                         language_of(user_flags(host)) != "cu";
    host.add_unit(i, is_host ? host_object : "object", is_host ? Strings{} : archs);
  }
}

// nvcc keeps one PTX file for each virtual arch, and names it after the arch if there are several.
void add_kernels(const Host& host, const Layout& layout, const Strings& archs,
                 const std::string& log) {
  for (const auto& name : archs) {
    const auto arch = CudaArch::from_name(name).value_or(CudaArch{});
    const auto machine_code = arch.as(CudaArch::Form::machine_code).name();
    if (name != machine_code && contains(archs, machine_code)) continue;
    auto file = std::string(stem) + "." + arch.as(CudaArch::Form::ptx).name() + ".ptx";
    if (!status_of(host.work_file(file))) file = std::string(stem) + ".ptx";
    if (!status_of(host.work_file(file))) continue;
    const auto ptx = host.read_output(file);
    auto kernels = gpu::kernels_in_ptx(ptx, name);
    cuda::read_ptxas_report(log, layout.flags, kernels);
    const auto symbols =
        layout.lowered_names([&](const auto& each) { return gpu::ptx_pointee(ptx, each); });
    host.add_kernels(layout.with_names(kernels, name, symbols));
  }
}

void compile(const Host& host, const hawk_unit* unit) {
  const Layout layout(host, *unit, user_flags(host));
  const std::string kind = unit->kind;
  const auto archs = to_strings(unit->archs);
  const bool is_c = kind == host_object && layout.is_c(), is_object = kind.ends_with("object");

  Command command(host);
  if (!is_c) command.add({"-std=" + host.text("std")});
  command.add_for_host(layout.includes_and_defines());
  command.add_for_host(layout.path_flags(is_gcc(host)));
  command.add_archs(archs);
  if (kind != host_object) {
    // Names in an anonymous namespace are made from this path, which would be the work folder's.
    const auto path = "/" + layout.source_id(host) + "/" + stem + ".cu";
    command.add({"--keep", "-Xptxas", "-v", "-Xcicc", "--orig_src_path_name," + path, "-Xcudafe",
                 "--orig_src_path_name=" + path});
  }
  command.add(is_object ? Strings{"-c", "-Xcompiler", "-fPIC"} : Strings{"-" + kind});
  command.add_user_flags(layout.flags, "nvcc.flags");
  const auto* extension = kind != host_object ? ".cu" : is_c ? ".c" : ".cpp";
  command.add({layout.write_wrapper(host, extension, "__device__ void* ")});
  const auto reply = command.run();
  conclude(host, "nvcc",
           {reply.status, layout.tidy_log(cuda::without_ptxas_report(reply.output, layout.flags))});

  if (is_object || kind == "fatbin") {
    const auto extension_out = is_object ? ".o" : ".fatbin";
    host.add_blob(std::string("unit") + extension_out,
                  host.read_output(std::string(stem) + extension_out));
  } else {
    cuda::add_images(host, CudaArch::from_name(archs.front()).value_or(CudaArch{}), stem);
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
      // CUB adds this one to every module, for its own use.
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

void link(const Host& host, const hawk_join* join) {
  Command command(host);
  command.add_archs(to_strings(join->images));
  // Fixed names for the files of the device link, which end up in the symbol table.
  command.add({"--keep", "-Xcompiler", "-fPIC", "-o", "linked"});
  if (join->emit == std::string_view("shared")) command.add({"-shared"});
  command.add_user_flags(flags_for_link(host, user_flags(host), *join), "nvcc.flags");
  command.add(to_strings(join->files));
  command.add_user_flags(flags_for_link(host, host.list("nvcc.link_flags"), *join),
                         "nvcc.link_flags");
  conclude(host, "nvcc", command.run());
  host.add_blob(join->emit, host.read_output("linked"));
}

constexpr const char* extensions[] = {".cu", nullptr};
constexpr const char* environment[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                       HAWK_GCC_VARIABLES, nullptr};
constexpr const hawk_output* outputs[] = {
    &cuda::fatbin_output, &cuda::cubin_output, &cuda::ptx_output,  &cuda::ltoir_output,
    &object_output,       &shared_output,      &executable_output, nullptr};
constexpr hawk_setting path_setting = {
    sizeof(hawk_setting), "nvcc.path", HAWK_TYPE_PROGRAM,
    HAWK_EFFECT_NONE,     nullptr,     "The nvcc to run. By default the one on PATH."};
constexpr hawk_setting host_compiler_setting = {
    sizeof(hawk_setting),
    "nvcc.host_compiler",
    HAWK_TYPE_PROGRAM,
    HAWK_EFFECT_NONE,
    nullptr,
    "The compiler that nvcc uses for host code. By default $NVCC_CCBIN, else g++."};
constexpr hawk_setting split_setting = {
    sizeof(hawk_setting),
    "nvcc.split_archs",
    HAWK_TYPE_BOOL,
    HAWK_EFFECT_NONE,
    "true",
    "Compile and cache each arch of a fatbin by itself. False makes it in one nvcc call."};
constexpr const hawk_setting* settings[] = {&path_setting, &host_compiler_setting, &split_setting,
                                            &cuda::ptx_fallback_setting, nullptr};

constexpr hawk_plugin declaration = {
    .size = sizeof(hawk_plugin),
    .abi_major = HAWK_ABI_MAJOR,
    .abi_minor = HAWK_ABI_MINOR,
    .name = "nvcc",
    .version = "1",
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
    .link = operation<link>,
};

}  // namespace
}  // namespace hawk::plugin::nvcc

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::nvcc::declaration;
}
