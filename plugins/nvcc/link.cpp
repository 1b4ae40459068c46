#include "plugins/nvcc/link.hpp"

#include <unistd.h>

#include "plugins/common/cuda_link.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/libraries.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/nvcc/command.hpp"
#include "plugins/nvcc/toolchain.hpp"

namespace hawk::plugin::nvcc {
namespace {

// Links an object, a shared library or an executable.
class HostLink {
 public:
  HostLink(const Host& host, const hawk_join& join)
      : host_(host),
        join_(join),
        folders_(library_folders(host)),
        flags_(flags_for_link(host, user_flags(host), join)),
        link_flags_(flags_for_link(host, host.list("nvcc.link_flags"), join)) {
    for (const auto& file : to_strings(join.files)) {
      if (file.ends_with(".o") || file.ends_with(".a")) objects_.push_back(file);
    }
  }

  // The device link is a separate step, so that its result can also go into an object.
  void link_device_code() {
    const bool is_lto = host_.text(cuda::device_link_setting.name) == "lto" &&
                        std::string_view(join_.images[0]).starts_with("sm_");
    Command command = start("device.o");
    // nvlink would drop each kernel that this host code does not launch itself.
    command.add({"-dlink", "-Xnvlink", "-ignore-host-info"});
    if (is_lto) {
      command.add({"-dlto", "-Xptxas", "-v"});
      for (const auto& option : cuda::math_options(flags_))
        command.add({"-Xnvlink", "-Xnvvm=" + option});
    }
    const auto environment = is_lto ? lead_to_optimiser(command) : Strings{};
    add_inputs(command, link_flags_);
    const auto reply = command.run(environment);
    cuda::conclude_link(host_, "nvcc", reply, flags_);
    objects_.insert(objects_.begin(), "device.o");

    const auto spills = cuda::spills_of(join_, relocatable_object, reply.output);
    for (const auto& name : to_strings(join_.images)) {
      const auto arch = gpu::CudaArch::from_name(name).value_or(gpu::CudaArch{});
      if (arch.form != gpu::CudaArch::Form::machine_code) continue;
      cuda::add_linked_kernels(host_, arch, linked_cubin(arch), spills);
    }
  }

  // A later nvlink reads the section __nv_module_id, which must hold only the device link's list of
  // the modules that are already linked.
  Reply make_object() const {
    write_file(host_.work_file("object.ld"),
               "SECTIONS { __nv_module_id 0 : { device.o(__nv_module_id) }\n"
               "           .nv_linked_ids 0 : { *(__nv_module_id) } }\n");
    Strings argv = {host_compiler_path(host_), "-r", "-nostdlib", "-o", "linked"};
    if (objects_.front() == "device.o") argv.emplace_back("-Wl,-T,object.ld");
    return host_.run(argv += objects_);
  }

  Reply make_program(bool has_device_link) const {
    Command command = start("linked");
    if (has_device_link) command.add({"-nodlink"});
    if (join_.emit == std::string_view("shared")) command.add({"-shared"});
    auto flags = with_versioned_names(host_, link_flags_, folders_);
    add_inputs(command, flags);
    for (const auto& option : run_path_options(host_, flags += flags_, folders_)) {
      command.add_for_linker(option);
    }
    return command.run();
  }

 private:
  Command start(const char* output) const {
    Command command(host_);
    command.add_archs(to_strings(join_.images));
    // --keep gives fixed names to the device link's files, whose names end up in the symbol table.
    command.add({"--keep", "-Xcompiler", "-fPIC", "-o", output});
    command.add_user_flags(flags_, "nvcc.flags");
    return command;
  }

  void add_inputs(Command& command, const Strings& link_flags) const {
    command.add(objects_);
    command.add_user_flags(link_flags, "nvcc.link_flags");
  }

  // nvcc puts an arch into the file's name only where it is needed to tell the files apart.
  std::string linked_cubin(const gpu::CudaArch& arch) const {
    const auto real = "." + arch.name(), ptx = "." + arch.as(gpu::CudaArch::Form::ptx).name();
    for (const auto& part : {ptx + real, ptx, real}) {
      const auto file = "device" + part + ".cubin";
      if (status_of(host_.work_file(file))) return host_.read_output(file);
    }
    return host_.read_output("device.cubin");
  }

  // nvlink needs nvvm/lib64/libnvvm.so, which pip installs elsewhere. nvcc accepts another location
  // only with its profile turned off, so this passes the settings that the profile would. Returns
  // the environment variables for the command.
  Strings lead_to_optimiser(Command& command) const {
    const auto toolkit = toolkit_path(host_), usual = toolkit + "/nvvm/lib64/libnvvm.so";
    host_.depend(usual);
    if (status_of(usual)) return {};
    const auto library = Libraries({}).find(host_, "nvvm", {".so", ".so.4"}, folders_);
    if (library.empty()) return {};
    make_folders(host_.work_file("nvvm/lib64"));
    if (::symlink(library.c_str(), host_.work_file("nvvm/lib64/libnvvm.so").c_str()) != 0) {
      throw Error(ErrorKind::input, "cannot write in " + quote(host_.work_file("")));
    }
    command.add({"-noprof", "-ldir", "nvvm/libdevice"});
    command.add_user_flags({"-I" + toolkit + "/include", "-L" + parent_of(library)}, "nvcc.path");
    return {"PATH=" + toolkit + "/bin:/usr/bin:/bin"};
  }

  const Host& host_;
  const hawk_join& join_;
  const Strings folders_, flags_, link_flags_;
  Strings objects_;
};

// The link is not told what the plan decided, so this infers it from the setting and the inputs.
bool has_relocatable_code(const Host& host, const hawk_join& join) {
  const auto named = host.text(cuda::device_link_setting.name);
  if (!named.empty()) return named != "off";
  for (const auto* const* blob = join.blobs; *blob; ++blob) {
    const std::string_view name = (*blob)->name;
    if (name.starts_with(relocatable_object) || name.starts_with("prebuilt.")) return true;
  }
  return false;
}

}  // namespace

void link_output(const Host& host, const hawk_join* join) {
  const std::string emit = join->emit;
  if (contains({"fatbin", "cubin", "ptx"}, emit)) {
    return cuda::link_images(host, *join, {"nvcc", library_folders(host), user_flags(host)});
  }
  HostLink link(host, *join);
  const bool is_relocatable = has_relocatable_code(host, *join);
  if (is_relocatable) link.link_device_code();
  conclude(host, "nvcc", emit == "object" ? link.make_object() : link.make_program(is_relocatable));
  host.add_blob(emit, host.read_output("linked"));
}

}  // namespace hawk::plugin::nvcc
