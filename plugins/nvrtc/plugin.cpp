// CUDA through NVRTC, which needs no host compiler and takes no optimisation level.
#include "gpu/kernels.hpp"
#include "plugins/common/cuda_flags.hpp"
#include "plugins/common/cuda_link.hpp"
#include "plugins/common/cuda_packages.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/ptxas_report.hpp"
#include "plugins/nvrtc/locate.hpp"
#include "plugins/nvrtc/precompiled.hpp"
#include "plugins/nvrtc/standard_headers.hpp"
#include "plugins/nvrtc/worker.hpp"
#include "util/files.hpp"

namespace hawk::plugin::nvrtc {
namespace {

using gpu::CudaArch;
using gpu::CudaCode;

constexpr const char* optix_ir = "optixir";

// These are indexes into the toolchain's notes. The include folders start at `note_count`.
enum Note { library_note, builtins_note, root_note, trouble_note, note_count };

void find_toolchain(const Host& host) {
  const auto library = find_library(host);
  const auto words = split(host.ask({helper_path("worker"), "describe", library}), " \n");
  const auto& version = words.at(0);
  std::set<int> capabilities;
  for (std::size_t i = 1; i < words.size(); ++i) capabilities.insert(std::stoi(words[i]));

  const auto around = find_installation(library, version);
  if (!status_of(around.builtins)) {
    throw Error(ErrorKind::toolchain, "NVRTC needs " + quote(around.builtins) +
                                          " beside it, which is missing; reinstall NVRTC whole");
  }
  Strings notes = {library, around.builtins, around.root, around.header_trouble};
  host.set_toolchain({"NVRTC " + version,
                      cuda::archs_with_variants(capabilities, cuda::version_number(version)),
                      {library, around.builtins},
                      {around.root},
                      notes += around.include_dirs});
  if (host.text("nvrtc.path").empty() && !cuda::suits_driver(host, version)) host.rank_last();
}

void plan_optix_ir(const Host& host, hawk_request request) {
  request.emit = "ptx";
  const auto arch = cuda::plan_images(host, request).begin()->name();
  host.add_unit(0, optix_ir, {arch});
}

void plan(const Host& host, const hawk_request* request) {
  check_flags(host, "nvrtc", {"-arch", "--gpu-architecture"}, "cuda.arch");
  const auto notes = host.notes();
  Strings folders;
  for (std::size_t i = note_count; i < notes.size(); ++i) {
    folders.push_back(display_path(notes[i], notes[root_note]));
  }
  host.add_detail("headers", join(folders, " "));
  if (request->emit == std::string_view(optix_ir)) return plan_optix_ir(host, *request);
  if (cuda::plan_linked_images(host, *request, host.list("nvrtc.link_flags"), false)) return;
  cuda::plan_units(host, cuda::plan_images(host, *request));
}

Strings options_for(const Host& host, const Layout& layout, const CudaArch& arch,
                    const Strings& more) {
  const auto notes = host.notes();
  const bool is_lto = arch.form == CudaArch::Form::lto;
  Strings options = {"-arch=" + (is_lto ? arch.as(CudaArch::Form::ptx) : arch).name(),
                     is_lto ? "-dlto" : "--ptxas-options=-v"};
  if (values_of(layout.flags, "std").empty()) options.push_back("-std=" + host.text("std"));
  // NVRTC's own cache would start the driver and lose the log. Without a seed, names in an
  // anonymous namespace differ from run to run.
  if (cuda::cuda_version(host) >= 129) {
    options += {"--no-cache", "--frandom-seed=s" + layout.source_id(host)};
  }
  options += layout.includes();
  options += more;
  options += layout.flags_for(false);
  for (std::size_t i = note_count; i < notes.size(); ++i) options.push_back("-I" + notes[i]);
  return options;
}

// The options that give the worker the headers whose names can be no file's.
Strings named_headers(const Host& host, const Layout& layout) {
  Strings options;
  while (!layout.include_dirs.empty()) {
    const auto file = layout.include_dirs.front() + "/hawk-named/" + std::to_string(options.size());
    if (!status_of(host.work_file(file + ".name"))) break;
    options.push_back(header_option + file);
  }
  return options;
}

std::string missing_header(const std::string& log) {
  const auto words = split(word_after(log, "open source file "), "\"");
  return words.empty() ? "" : words.front();
}

[[noreturn]] void refuse_missing_header(const Host& host, const std::string& log) {
  const auto header = missing_header(log);
  const auto trouble = host.notes().at(trouble_note);
  const bool is_cudas = header.starts_with("cu") || header.starts_with("crt/") ||
                        header.starts_with("nv") || header.starts_with("thrust/") ||
                        header == "mma.h";
  std::string hint =
      "add its folder with -I or include_dirs. NVRTC has few standard headers: use "
      "<cuda/std/...>, or the plugin nvcc";
  if (is_cudas) {
    hint = (trouble.empty() ? "if it is CUDA's, its package is missing" : trouble) + "; " +
           cuda::how_to_get_headers(host);
  }
  throw Error(ErrorKind::compile, first_complaint(log) + "\n" + hint, log);
}

void conclude_compile(const Host& host, const Reply& reply) {
  if (reply.status == option_refused) {
    throw SettingError("nvrtc.flags", std::string(trim(reply.output)));
  }
  if (reply.status == library_broken)
    throw Error(ErrorKind::toolchain, "NVRTC failed", reply.output);
  if (reply.status != done && holds(reply.output, "open source file \"")) {
    refuse_missing_header(host, reply.output);
  }
  conclude(host, "NVRTC", reply);
}

cuda::JitLink jit_link_setup(const Host& host) {
  return {"nvrtc", library_folders(host.notes().at(library_note)), host.list("nvrtc.flags")};
}

void compile(const Host& host, const hawk_unit* unit) {
  const bool is_for_link = unit->kind == std::string_view(cuda::relocatable_kind);
  auto flags = host.list("nvrtc.flags");
  if (is_for_link && !cuda::is_relocatable(flags)) flags.emplace_back("-rdc=true");
  const bool is_for_optix = unit->kind == std::string_view(optix_ir);
  if (is_for_optix) flags.emplace_back("--optix-ir");
  const Layout layout(host, *unit, flags);
  const auto code = CudaCode::from_name(unit->archs[0]);
  const auto name = code.image.name();
  // NVRTC makes machine code only for the arch that it compiles for. nvJitLink makes the others.
  const bool stops_at_ptx = !code.has_own_source() && code.image.form != CudaArch::Form::lto;
  const auto arch = stops_at_ptx ? code.source : code.source.as(code.image.form);
  if (stops_at_ptx && !is_for_link && cuda::is_relocatable(flags)) {
    throw SettingError("cuda.arch", "NVRTC cannot make relocatable code for " + code.name() +
                                        "; use the plugin nvcc");
  }
  const auto notes = host.notes();
  Strings last_options = named_headers(host, layout);
  const Runner run = [&](const std::string& text, const Strings& names, const Strings& more) {
    Strings argv = {helper_path("worker"),       "compile",     notes[library_note],
                    notes[builtins_note],        layout.source, text,
                    std::to_string(names.size())};
    argv += names;
    argv += options_for(host, layout, arch, more);
    return host.run(argv += last_options);
  };
  const bool can_precompile = cuda::cuda_version(host) >= 129 && arch.form != CudaArch::Form::lto;
  const auto quick = can_precompile ? compile_precompiled(host, layout, run) : std::nullopt;
  const auto compile_plainly = [&] {
    return run(layout.source, layout.name_expressions, define_flags(layout.defines));
  };
  auto reply = quick ? *quick : compile_plainly();
  if (reply.status != done && is_standard_header(missing_header(reply.output))) {
    last_options.push_back("-I" + write_standard_headers(host));
    reply = compile_plainly();
  }
  conclude_compile(host, {reply.status, cuda::without_ptxas_report(reply.output, layout.flags)});

  if (status_of(host.work_file(clock_file))) host.uncacheable("it names __DATE__ or __TIME__");
  if (is_for_optix) return host.add_blob(name, host.read_output("unit.optixir"));
  if (is_for_link) {
    cuda::add_relocatable(host, name, stops_at_ptx ? "unit.ptx" : "unit.cubin", reply.output);
  } else {
    if (stops_at_ptx) reply.output = cuda::assemble(host, code.image, "unit", jit_link_setup(host));
    cuda::add_images(host, code, "unit", layout.flags);
  }
  auto kernels = gpu::kernels_in_ptx(host.read_output("unit.ptx"), name);
  cuda::read_ptxas_report(reply.output, layout.flags, kernels);
  host.add_kernels(with_names(kernels, name, layout.name_expressions,
                              split(host.read_output(names_file), "\n")));
}

void link(const Host& host, const hawk_join* join) {
  cuda::link_images(host, *join, jit_link_setup(host));
}

constexpr const char* extensions[] = {".cu", nullptr};
constexpr hawk_output optix_output = {sizeof(hawk_output), optix_ir, optix_ir, 0};
constexpr const hawk_output* outputs[] = {&cuda::fatbin_output, &cuda::cubin_output,
                                          &cuda::ptx_output,    &cuda::ltoir_output,
                                          &optix_output,        nullptr};
constexpr hawk_setting path_setting = {sizeof(hawk_setting),
                                       "nvrtc.path",
                                       HAWK_TYPE_PATH,
                                       HAWK_EFFECT_NONE,
                                       nullptr,
                                       "libnvrtc, or a toolkit or environment that holds it. By "
                                       "default the usual places are searched.",
                                       nullptr};
constexpr const hawk_setting* settings[] = {&path_setting,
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
    .name = "nvrtc",
    .version = "1",
    .target = "cuda",
    .priority = 10,
    .flags = HAWK_PLUGIN_NAMES_ITS_INPUTS | HAWK_PLUGIN_TAKES_ANY_HEADER_NAME,
    .extensions = extensions,
    .outputs = outputs,
    .settings = settings,
    .environment = nullptr,
    .fallback_arch = cuda::fallback_arch,
    .sample = cuda::sample,
    .find_toolchain = hit_operation<find_toolchain>,
    .parse_archs = hit_operation<cuda::parse_archs>,
    .probe = hit_operation<cuda::probe>,
    .plan = hit_operation<plan>,
    .compile = operation<compile>,
    .pack = operation<cuda::pack>,
    .link = operation<link>,
    .prebuilt_extensions = cuda::prebuilt_extensions,
    .read_flags = hit_operation<cuda::read_nvrtc_flags>,
};

}  // namespace
}  // namespace hawk::plugin::nvrtc

const hawk_plugin* hawk_plugin_entry() {
  return &hawk::plugin::nvrtc::declaration;
}

hawk_strings hawk_plugin_portable_flags() {
  static constexpr const char* flags[] = {"--fmad=false", "fmad", nullptr};
  return flags;
}
