#include "plugins/common/cuda_link.hpp"

#include <algorithm>

#include "plugins/common/diagnose.hpp"
#include "plugins/common/flags.hpp"
#include "plugins/common/layout.hpp"
#include "plugins/common/libraries.hpp"

namespace hawk::plugin::cuda {
namespace {

constexpr const char* spills_extension = ".spills";

// Returns the first input that might not be LTO-IR, or "" if there is none.
std::string machine_code_input(const hawk_request& request, const Strings& link_flags) {
  for (const auto& name : to_strings(request.prebuilt)) {
    if (!name.ends_with(".ltoir")) return name;
  }
  const Libraries libraries(link_flags);
  for (const auto& flag : libraries.other_flags) {
    if (!flag.starts_with('-') && !flag.ends_with(".ltoir")) return flag;
  }
  return libraries.names.empty() ? "" : "-l" + libraries.names.front();
}

void refuse_host_code(const hawk_request& request) {
  for (std::size_t i = 0; request.sources[i]; ++i) {
    if (is_device_source(request, i, ".cu")) continue;
    throw Error(ErrorKind::input, quote(request.sources[i]) + " is host code, which a " +
                                      request.emit + " cannot hold; name it .cu if it is not, " +
                                      "or emit a shared library with nvcc");
  }
}

// Returns the named images, and the fallback PTX too if the link can produce it.
Codes linked_images(const Host& host, const hawk_request& request, const Codes& named, bool is_lto,
                    const std::string& machine_code) {
  auto all = with_ptx_fallback(host, request, named);
  if (all == named || (is_lto && machine_code.empty())) return all;
  host.warn("no-ptx-fallback",
            "linked code has no " + all.rbegin()->name() + " for later GPUs, " +
                (machine_code.empty() ? "unless cuda.device_link is lto"
                                      : "as " + quote(machine_code) + " may not be LTO-IR") +
                "; cuda.ptx_fallback = false accepts that");
  return named;
}

}  // namespace

bool plan_linked_images(const Host& host, const hawk_request& request, const Strings& link_flags,
                        bool all_are_cuda) {
  using enum gpu::CudaArch::Form;
  if (!contains({"fatbin", "cubin", "ptx"}, request.emit)) return false;
  const std::string setting = device_link_setting.name;
  const auto prebuilt = to_strings(request.prebuilt);
  const bool has_several = !prebuilt.empty() || request.sources[1];
  const auto mode = plan_device_link(host, request, setting, ".cu", has_several);
  if (mode == DeviceLink::off && !has_several) return false;
  if (mode == DeviceLink::off) {
    throw SettingError(setting, std::string("a ") + request.emit + " can be made of several " +
                                    "sources only by linking them; unset it, or build them apart");
  }
  if (!all_are_cuda) refuse_host_code(request);

  const auto named = named_images(host, request);
  const bool needs_lto = named.rbegin()->image.form == ptx || any_ends_with(prebuilt, ".ltoir") ||
                         any_ends_with(link_flags, ".ltoir");
  if (needs_lto && host.text(setting) == "on") {
    throw SettingError(setting,
                       "only lto can take LTO-IR or make PTX; set it to that, or unset it");
  }
  const bool is_lto = needs_lto || mode == DeviceLink::lto;
  std::map<gpu::CudaArch, gpu::CudaCode> compiled;
  for (const auto& code :
       linked_images(host, request, named, is_lto, machine_code_input(request, link_flags))) {
    host.add_arch(code.image.name());
    const auto unit = code.as(is_lto ? lto : machine_code);
    const auto& other = compiled.try_emplace(unit.image, unit).first->second;
    if (other == unit) continue;
    throw SettingError("cuda.arch", "a link cannot make both " + other.as(machine_code).name() +
                                        " and " + code.name() + "; leave out one of them");
  }
  for (std::size_t i = 0; request.sources[i]; ++i) {
    for (const auto& [image, unit] : compiled) {
      host.add_unit(i, is_lto ? "ltoir" : relocatable_kind, {unit.name()});
    }
  }
  return true;
}

void add_relocatable(const Host& host, const std::string& name, const std::string& file,
                     const std::string& log) {
  host.add_blob(name + file.substr(file.rfind('.')), host.read_output(file));
  host.add_blob(name + spills_extension, spill_report(log));
}

gpu::Spills spills_of(const hawk_join& join, const std::string& name, const std::string& log) {
  gpu::Spills spills;
  read_spills(log, spills);
  for (const auto* const* blob = join.blobs; *blob; ++blob) {
    if ((*blob)->name == name + spills_extension)
      read_spills({(*blob)->data, (*blob)->length}, spills);
  }
  return spills;
}

void add_linked_kernels(const Host& host, const gpu::CudaArch& arch, std::string_view cubin,
                        const gpu::Spills& spills) {
  const gpu::Elf elf(cubin);
  auto kernels = gpu::kernels_in_linked_cubin(elf, arch, spills);
  // Leave out the dozens of kernels that cudadevrt adds.
  std::erase_if(kernels,
                [](const auto& each) { return holds(each.symbol, "cuda_device_runtime_cu"); });
  add_named_kernels(host, kernels, arch.name(),
                    [&](const auto& name) { return gpu::cubin_pointee(elf, name); });
}

Strings math_options(const Strings& flags) {
  const bool is_fast = contains(flags, "--use_fast_math") || contains(flags, "-use_fast_math");
  Strings options;
  const auto add = [&](const char* flag, const std::string& option, bool when_fast) {
    const auto values = values_of(flags, flag);
    if (values.empty() && !is_fast) return;
    options.push_back(option +
                      ((values.empty() ? when_fast : values.back() == "true") ? "=1" : "=0"));
  };
  add("ftz", "-ftz", true);
  add("prec-div", "-prec-div", false);
  add("prec-sqrt", "-prec-sqrt", false);
  add("fmad", "-fma", true);
  return options;
}

void conclude_link(const Host& host, const std::string& tool, Reply reply, const Strings& flags) {
  reply.output = without_ptxas_report(reply.output, flags);
  // nvJitLink prints some errors, such as a second definition, and then reports success.
  if (reply.status == 0 && holds("\n" + reply.output, "\nerror")) reply.status = 1;
  // After LTO, ptxas only warns about an undefined variable and invents a definition. Treat that as
  // an error.
  for (const auto line : lines_of(std::string_view(reply.output))) {
    if (!holds(line, "Unresolved extern variable")) continue;
    reply = {1, "error: Undefined reference to " + quote(split(line, "'").at(1)) + "\n"};
    break;
  }
  conclude(host, tool, reply);
}

}  // namespace hawk::plugin::cuda
