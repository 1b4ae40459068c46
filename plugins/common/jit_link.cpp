// Runs nvJitLink through the helper program in jit_link_main.cpp.
#include <algorithm>
#include <csignal>

#include "gpu/ptx.hpp"
#include "plugins/common/cuda_link.hpp"
#include "plugins/common/cuda_packages.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/host_compiler.hpp"
#include "plugins/common/jit_link_main.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/libraries.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/launch/command_line.hpp"

namespace hawk::plugin::cuda {
namespace {

// nvJitLink is looked for only at link time. So builds that do not link do not need it, and it
// counts among this link's inputs.
std::string find_jit_linker(const Host& host, const Strings& folders) {
  const auto ending = ".so." + std::to_string(cuda_version(host) / 10);
  auto path = Libraries({}).find(host, "nvJitLink", {ending}, folders);
  if (!path.empty()) return path;
  throw Error(ErrorKind::toolchain, "linking device code needs libnvJitLink, which is in none of " +
                                        join(folders, ", ") + "; " + how_to_get_jit_linker(host));
}

// The link also generates code, so it needs the compiler flags that affect code generation.
Strings code_options(const Host& host, const Strings& flags) {
  Strings options = {"-Xptxas=-v"};
  const bool is_debug = contains(flags, "-G") || contains(flags, "--device-debug");
  if (is_debug) options.emplace_back("-g");
  if (const auto level = host.text("opt_level"); !level.empty() && !is_debug) {
    options.push_back("-Xptxas=-" + level);
  }
  if (contains(flags, "-lineinfo") || contains(flags, "--generate-line-info")) {
    options.emplace_back("-lineinfo");
  }
  for (const auto& count : values_of(flags, "maxrregcount"))
    options.push_back("-maxrregcount=" + count);
  for (const auto* name : {"Xptxas", "ptxas-options"}) {
    for (const auto& word : split(join(values_of(flags, name), ","), ", ")) {
      options.push_back("-Xptxas=" + word);
    }
  }
  return options += math_options(flags);
}

// Returns the log. The result is in the file jit_link_output.
std::string run_jit_link(const Host& host, const JitLink& setup, const std::string& library,
                         const Strings& inputs, const Strings& options) {
  Strings argv = {helper_path("linker"), library, std::to_string(inputs.size())};
  argv += inputs;
  const auto reply = host.run(argv += options);
  if (reply.status == jit_link_option_refused) {
    throw SettingError(setup.plugin + ".link_flags",
                       "nvJitLink makes this output, and says: " + std::string(trim(reply.output)));
  }
  if (reply.status == jit_link_broken) {
    throw Error(ErrorKind::toolchain, quote(library) +
                                          " is unusable: " + std::string(trim(reply.output)) +
                                          "; " + how_to_get_jit_linker(host));
  }
  if (reply.status == 128 + SIGSEGV) {
    throw Error(ErrorKind::compile, "nvJitLink crashed; is a prebuilt input cut short or damaged?",
                reply.output);
  }
  conclude_link(host, "nvJitLink", reply, setup.compile_flags);
  return reply.output;
}

class JitLinker {
 public:
  JitLinker(const Host& host, const hawk_join& join, const JitLink& setup)
      : host_(host),
        join_(join),
        setup_(setup),
        setting_(setup.plugin + ".link_flags"),
        library_(find_jit_linker(host, setup.library_folders)),
        options_(code_options(host,
                              expand_response_files(host, setup.compile_flags, join.project_dir))) {
    const Libraries libraries(flags_for_link(host, host.list(setting_), join));
    for (const auto& flag : libraries.other_flags) {
      (flag.starts_with('-') ? options_ : more_files_).push_back(flag);
    }
    refuse_final_cubins();
    for (const auto& name : libraries.names) add_library(libraries, name);
    is_lto_ = host.text(device_link_setting.name) == "lto" ||
              any_ends_with(more_files_, ".ltoir") ||
              any_ends_with(to_strings(join.files), ".ltoir") ||
              to_strings(join.images).back().starts_with("compute_");
  }

  std::string machine_code(const gpu::CudaArch& arch, bool is_wanted) const {
    const auto log = run(arch, {});
    auto cubin = host_.read_output(jit_link_output);
    if (is_wanted) add_linked_kernels(host_, arch, cubin, spills_of(join_, arch.name(), log));
    return cubin;
  }

  std::string ptx(const gpu::CudaArch& arch, bool has_machine_code) const {
    // Only a link to machine code detects undefined symbols.
    if (!has_machine_code) machine_code(arch.as(gpu::CudaArch::Form::machine_code), false);
    run(arch, {"-ptx"});
    auto text = host_.read_output(jit_link_output);
    text.resize(std::min(text.find('\0'), text.size()));
    if (has_machine_code) return text;
    add_named_kernels(host_, gpu::kernels_in_ptx(text, arch.name()), arch.name(),
                      [&](const auto& name) { return gpu::ptx_pointee(text, name); });
    return text;
  }

 private:
  // nvJitLink would silently skip a cubin that is not relocatable.
  void refuse_final_cubins() const {
    for (std::size_t i = 0; join_.blobs[i]; ++i) {
      const std::string_view name = join_.blobs[i]->name,
                             bytes(join_.blobs[i]->data, join_.blobs[i]->length);
      if (name != "prebuilt.cubin" || !gpu::Elf::matches(bytes) ||
          gpu::Elf(bytes).header().e_type != ET_EXEC)
        continue;
      throw Error(ErrorKind::input,
                  quote(join_.files[i]) + " is not relocatable; build it with --flag=-rdc=true");
    }
  }

  // A shared library has no device code to link. It is skipped and not refused, because the same
  // flags may serve a host link.
  void add_library(const Libraries& libraries, const std::string& name) {
    const auto& folders = setup_.library_folders;
    const auto archive = libraries.find(host_, name, {".a"}, folders);
    if (archive.ends_with(".a")) return more_files_.push_back(archive);
    if (!libraries.find(host_, name, {".so"}, folders).empty()) return;
    throw SettingError(setting_,
                       "cannot find " + quote("lib" + name + ".a") + " for -l" + name +
                           "; check its name, or add its folder with -L",
                       ErrorKind::compile);
  }

  // Returns the units for this arch, and every prebuilt input.
  Strings inputs_for(const gpu::CudaArch& arch) const {
    const Strings names = {arch.name() + ".cubin", arch.name() + ".ptx",
                           arch.as(gpu::CudaArch::Form::lto).name()};
    Strings inputs;
    for (std::size_t i = 0; join_.blobs[i]; ++i) {
      const std::string_view name = join_.blobs[i]->name;
      if (contains(names, name) || name.starts_with("prebuilt."))
        inputs.emplace_back(join_.files[i]);
    }
    return inputs += more_files_;
  }

  std::string run(const gpu::CudaArch& arch, const Strings& more) const {
    Strings options = {"-arch=" + arch.name()};
    if (is_lto_) options.emplace_back("-lto");
    options += options_;
    return run_jit_link(host_, setup_, library_, inputs_for(arch), options += more);
  }

  const Host& host_;
  const hawk_join& join_;
  const JitLink& setup_;
  const std::string setting_, library_;
  Strings options_, more_files_;
  bool is_lto_ = false;
};

// One PTX file needs no link, and so no nvJitLink that knows its version.
class Assembler {
 public:
  Assembler(const Host& host, const hawk_join& join, const JitLink& setup)
      : host_(host), join_(join), flags_(setup.compile_flags) {
    const auto name = host.text(ptxas_setting.name);
    ptxas_ = host.find_program(name);
    if (ptxas_.empty()) refuse_missing_program(ptxas_setting.name, name);
  }

  std::string machine_code(const gpu::CudaArch& arch, bool /*is_wanted*/) const {
    Strings argv = {ptxas_, "-arch=" + arch.name(), join_.files[0], "-o", "assembled.cubin"};
    for (const auto& option : code_options(host_, flags_)) {
      if (option.starts_with("-Xptxas=")) argv.push_back(option.substr(option.find('=') + 1));
      if (option == "-g" || starts_as_listed(option, "-lineinfo -maxrregcount"))
        argv.push_back(option);
    }
    const auto reply = host_.run(argv);
    conclude_link(host_, "ptxas", reply, flags_);
    auto cubin = host_.read_output("assembled.cubin");
    add_linked_kernels(host_, arch, cubin, spills_of(join_, arch.name(), reply.output));
    return cubin;
  }

  std::string ptx(const gpu::CudaArch& /*arch*/, bool /*has_machine_code*/) const {
    return {join_.blobs[0]->data, join_.blobs[0]->length};
  }

 private:
  const Host& host_;
  const hawk_join& join_;
  const Strings& flags_;
  std::string ptxas_;
};

void make_images(const Host& host, const hawk_join& join, const JitLink& setup,
                 const auto& linker) {
  using enum gpu::CudaArch::Form;
  const std::string emit = join.emit;
  const auto names = to_strings(join.images);
  Strings entries;
  for (const auto& name : names) {
    const auto arch = gpu::CudaCode::from_name(name).image;
    const auto code = arch.form == ptx
                          ? linker.ptx(arch, contains(names, arch.as(machine_code).name()))
                          : linker.machine_code(arch, true);
    if (emit != "fatbin") return host.add_blob(emit, code);
    entries.push_back(
        gpu::write_fatbin_entry({arch, code}, compression_of(host, setup.compile_flags, arch)));
  }
  host.add_blob(emit, gpu::write_fatbin(entries));
}

}  // namespace

void link_images(const Host& host, const hawk_join& join, const JitLink& setup) {
  const bool is_lone_ptx =
      !join.blobs[1] && join.blobs[0]->name == std::string_view("prebuilt.ptx");
  if (is_lone_ptx && !host.text(ptxas_setting.name).empty()) {
    return make_images(host, join, setup, Assembler(host, join, setup));
  }
  make_images(host, join, setup, JitLinker(host, join, setup));
}

std::string assemble(const Host& host, const gpu::CudaArch& arch, const std::string& stem,
                     const JitLink& setup) {
  Strings options = {"-arch=" + arch.name()};
  options += code_options(host, setup.compile_flags);
  auto log = run_jit_link(host, setup, find_jit_linker(host, setup.library_folders),
                          {stem + ".ptx"}, options);
  write_file(host.work_file(stem + ".cubin"), host.read_output(jit_link_output));
  return log;
}

}  // namespace hawk::plugin::cuda
