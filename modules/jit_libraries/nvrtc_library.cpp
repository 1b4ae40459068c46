#include "modules/jit_libraries/nvrtc_library.hpp"

#include <dlfcn.h>

#include "gpu/elf.hpp"
#include "modules/jit_libraries/nvrtc_watch.hpp"
#include "modules/launcher/protocol.h"
#include "util/format.hpp"

namespace hawk::jit_libraries {
namespace {

// On a hit, NVRTC's own program has not been compiled. A function that the stand-in does not know
// might ask that program for a result.
std::string unknown_function(const std::string& library) {
#define HAWK_NAME(name) #name,
  const Strings known = {HAWK_NVRTC_FUNCTIONS(HAWK_NAME) "nvrtcVersion",
                         "nvrtcGetErrorString",
                         "nvrtcGetNumSupportedArchs",
                         "nvrtcGetSupportedArchs",
                         "nvrtcGetPCHHeapSize",
                         "nvrtcSetPCHHeapSize",
                         "nvrtcSetFlowCallback",
                         "nvrtcGetBundledHeadersInfo",
                         "nvrtcInstallBundledHeaders",
                         "nvrtcRemoveBundledHeaders"};
#undef HAWK_NAME
  const MappedFile file(library, "NVRTC");
  for (const auto& symbol : gpu::Elf(file.bytes()).symbols()) {
    const bool is_public = symbol.is_defined_function() && symbol.name.starts_with("nvrtc");
    if (is_public && !contains(known, symbol.name)) return std::string(symbol.name);
  }
  return {};
}

}  // namespace

NvrtcLibrary::NvrtcLibrary(const link_map& loaded)
    : map(loaded),
      path_(real_path(loaded.l_name)),
      status_at_load_(status_of(path_)),
      handle_(::dlopen(loaded.l_name, RTLD_LAZY | RTLD_NOLOAD)) {}

void* NvrtcLibrary::find(const std::string& function) const {
  // The interposer leaves this module's look-ups alone. It goes by the address that they return to,
  // so this must be no jump.
  void* volatile found = ::dlsym(handle_, function.c_str());
  return found;
}

const NvrtcLibrary::Identity& NvrtcLibrary::identity(InputChecker& files) {
  const std::lock_guard lock(mutex_);
  if (!identity_) identity_ = identify(files);
  return *identity_;
}

NvrtcLibrary::Identity NvrtcLibrary::identify(InputChecker& files) const {
  if (!status_at_load_ || files.stamp(path_) != Stamp::of(*status_at_load_) ||
      files.digest(path_).empty()) {
    return {quote(map.l_name) + " has changed since it was loaded", {}};
  }
  if (const auto name = unknown_function(path_); !name.empty()) {
    return {"this NVRTC has " + name + ", which hawk does not know", {}};
  }
  int major = 0, minor = 0;
  call("nvrtcVersion", &major, &minor);
  const auto builtins =
      format_text("{}/libnvrtc-builtins.so.{}.{}", parent_of(path_), major, minor);
  return {start_watching(map),
          {{"toolchain", "version", format_text("NVRTC {}.{}", major, minor)},
           {"toolchain", "libnvrtc", hex(files.digest(path_))},
           {"toolchain", "libnvrtc-builtins", hex(files.digest(builtins))}}};
}

}  // namespace hawk::jit_libraries
