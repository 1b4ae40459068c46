#include "plugins/hipcc/link.hpp"

#include "gpu/bytes.hpp"
#include "gpu/kernels.hpp"
#include "plugins/common/device_link.hpp"
#include "plugins/common/diagnose.hpp"
#include "plugins/common/libraries.hpp"
#include "plugins/common/paths.hpp"
#include "plugins/hipcc/command.hpp"

namespace hawk::plugin::hipcc {
namespace {

// The link is not told what the plan decided, so this infers it from the setting and the inputs.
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
    // Discard the units' bitcode, or a later link would treat it as code that is not yet linked.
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

}  // namespace

Bundles bundles_in(std::string_view file) {
  Bundles bundles;
  auto rest = gpu::Elf::matches(file) ? gpu::Elf(file).content(".hip_fatbin") : "";
  for (; rest.starts_with(gpu::offload_bundle_magic); rest = gpu::skip_zeros(rest)) {
    bundles.push_back(gpu::read_offload_bundle(rest));
  }
  return bundles;
}

void add_kernels(const Host& host, const gpu::AmdImage& image) {
  // With -fgpu-rdc, for example, the image is bitcode.
  if (!gpu::Elf::matches(image.bytes)) return;
  const gpu::Elf elf(image.bytes);
  add_named_kernels(host, gpu::kernels_in_code_object(elf, image.arch), image.arch,
                    [&](const auto& name) { return elf.pointee(name); });
}

// Older versions of clang link device code only as part of a host library, so a code object is
// extracted from such a library.
void link_output(const Host& host, const hawk_join* join) {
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

}  // namespace hawk::plugin::hipcc
