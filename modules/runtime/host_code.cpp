#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "modules/runtime/host_call.hpp"
#include "modules/runtime/own_symbols.hpp"
#include "util/cpu_features.hpp"
#include "util/files.hpp"

namespace hawk::runtime {
namespace {

#ifdef __aarch64__
unsigned float_mode() {
  return __builtin_aarch64_get_fpcr();
}
void set_float_mode(unsigned mode) {
  __builtin_aarch64_set_fpcr(mode);
}
#else
unsigned float_mode() {
  return __builtin_ia32_stmxcsr();
}
void set_float_mode(unsigned mode) {
  __builtin_ia32_ldmxcsr(mode);
}
#endif

// dlopen returns the already loaded library for a path that it has seen, and descriptor numbers are
// reused. So each load spells the path differently. The spelling comes from the clock, which every
// copy of hawk in the process shares.
std::string unique_path(int descriptor) {
  const std::uint64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
  // Use the process ID, because a debugger would resolve /proc/self to its own process.
  std::string path = real_path("/proc/self") + "/fd/";
  for (auto bits = now; bits != 0; bits >>= 1) path += bits & 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

constexpr std::array sanitizer_runtimes = {
    "libasan.",         "libtsan.",         "liblsan.",          "libhwasan.",
    "libclang_rt.asan", "libclang_rt.tsan", "libclang_rt.hwasan"};

// Returns false if the library is not loaded.
bool keep_loaded(const std::string& library) {
  return ::dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

class HostCode : public Code {
 public:
  HostCode(std::string title, Entry entry) : title_(std::move(title)), entry_(std::move(entry)) {}
  HostCode(const HostCode&) = delete;
  HostCode& operator=(const HostCode&) = delete;
  ~HostCode() override {
    if (library_) ::dlclose(library_);
  }

  std::string_view image() const override { return entry_.binary; }

  const EntryPoint& find(const Kernel& kernel, const Device&) override {
    const std::lock_guard lock(mutex_);
    if (const auto known = entry_points_.find(kernel.symbol); known != entry_points_.end()) {
      return known->second;
    }
    void* address = address_of(kernel.symbol);
    return entry_points_.try_emplace(kernel.symbol, kernel.name, NativeHandles{library_, address})
        .first->second;
  }

  std::span<std::uint8_t> find(const gpu::Variable& variable, const Device&) override {
    const std::lock_guard lock(mutex_);
    return {static_cast<std::uint8_t*>(address_of(variable.symbol)), variable.bytes};
  }

 private:
  void* address_of(const std::string& symbol) {
    if (!library_) open();
    void* address = ::dlsym(library_, symbol.c_str());
    if (!address) refuse(ErrorKind::input, "it does not export " + quote(symbol));
    return address;
  }

  [[noreturn]] void refuse(ErrorKind kind, const std::string& why) const {
    throw Error(kind, "cannot load " + title_ + ": " + why);
  }

  void check_cpu() {
    const auto why =
        cpu_misfit(gpu::Elf(entry_.binary).header().e_machine, entry_.details["features"]);
    if (why.empty()) return;
    refuse(ErrorKind::check, why + "; it was built for host.arch = " + join(entry_.images, " ") +
                                 ", so build it here, or for an arch that all your machines have");
  }

  // Such a runtime ends the process unless it was loaded before everything else.
  void check_sanitizers(const Strings& needed) const {
    for (const auto& name : needed) {
      const auto is_it = [&](const char* stem) { return name.starts_with(stem); };
      const bool is_sanitizer = std::ranges::any_of(sanitizer_runtimes, is_it);
      if (!is_sanitizer || keep_loaded(name)) continue;
      refuse(ErrorKind::runtime, "it needs the sanitizer's runtime " + name +
                                     ", which cannot join a running program; name it in "
                                     "LD_PRELOAD, or build without -fsanitize");
    }
  }

  void open() {
    check_cpu();
    const auto needed = gpu::needed_libraries(gpu::Elf(entry_.binary));
    check_sanitizers(needed);
    const Fd file(::memfd_create("hawk-kernel", MFD_CLOEXEC));
    if (!file) refuse(ErrorKind::runtime, "memfd_create failed: " + last_error());
    const auto path = unique_path(file.get());
    write_file(path, bound_to_itself(entry_.binary));
    // A library that was linked with -ffast-math would turn subnormals off for its whole thread.
    const auto mode = float_mode();
    library_ = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    set_float_mode(mode);
    if (!library_) refuse(ErrorKind::runtime, replace_all(::dlerror(), path + ": ", ""));
    // A library such as OpenMP's has threads that outlive the kernel, and must not go with it.
    for (const auto& name : needed) keep_loaded(name);
  }

  const std::string title_;
  Entry entry_;
  std::mutex mutex_;
  void* library_ = nullptr;
  std::map<std::string, HostEntryPoint> entry_points_;
};

}  // namespace

std::unique_ptr<Code> host_code(std::string title, Entry entry) {
  return std::make_unique<HostCode>(std::move(title), std::move(entry));
}

}  // namespace hawk::runtime
