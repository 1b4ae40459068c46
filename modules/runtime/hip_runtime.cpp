#include <link.h>

#include "modules/runtime/driver.hpp"
#include "modules/runtime/vendor_library.hpp"
#include "util/files.hpp"

namespace hawk::runtime {
namespace {

constexpr int infer_direction = 4;

class HipRuntime : public Driver, VendorLibrary {
 public:
  explicit HipRuntime(void* handle) : VendorLibrary(handle) {
    Import<int*>(this, "hipGetDeviceCount")(&count_);
  }

  int current_device() override {
    int device = 0;
    get_device_(&device);
    return device;
  }

  Entered enter(int device) override {
    const int before = current_device();
    if (before == device) return {static_cast<std::uint64_t>(device), {}};
    check_device_index({Device::hip, device}, count_);
    set_device_(device);
    return {static_cast<std::uint64_t>(device), [this, before] { set_device_.attempt(before); }};
  }

  // The struct's layout changes between releases. It always starts with a name of 256 bytes, and
  // the arch is the only text after that.
  gpu::Arch arch(int device) override {
    const auto all = properties(device);
    const auto at = all.find("gfx", 256);
    if (at == all.npos)
      throw Error(ErrorKind::runtime, "the HIP runtime does not tell the GPU's arch");
    return gpu::AmdArch::parse(&all[at]);
  }

  std::string name(int device) override {
    const auto all = properties(device);
    return all.substr(0, all.find('\0'));
  }

  std::string path() override { return file(); }

  int exchange_capture_mode(int mode) override {
    return exchange_capture_mode_by("hipThreadExchangeStreamCaptureMode", mode);
  }
  bool is_capturing(void* stream) override {
    return is_capturing_by("hipStreamIsCapturing", stream);
  }

  void* load_module(const std::string& image) override {
    void* module = nullptr;
    Import<void**, const void*>(this, "hipModuleLoadData")(&module, image.data());
    return module;
  }

  Memory variable(void* module, const std::string& symbol) override {
    std::uint8_t* address = nullptr;
    std::size_t bytes = 0;
    const Import<std::uint8_t**, std::size_t*, void*, const char*> find(this, "hipModuleGetGlobal");
    find(&address, &bytes, module, symbol.c_str());
    return {address, bytes};
  }

  void* function(void* module, const std::string& symbol) override {
    void* found = nullptr;
    Import<void**, void*, const char*>(this, "hipModuleGetFunction")(&found, module,
                                                                     symbol.c_str());
    return found;
  }

  int attribute(void* function, FunctionAttribute which) override {
    int value = 0;
    Import<int*, FunctionAttribute, void*>(this, "hipFuncGetAttribute")(&value, which, function);
    return value;
  }

  void launch(void* function, const Launch& how, const LaunchAttributes& attributes,
              void** arguments) override {
    const auto& [grid, block, cluster, shared, stream, device] = how;
    if (attributes.cooperative) {
      return launch_cooperative_(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                 shared, stream, arguments);
    }
    launch_(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, arguments,
            nullptr);
  }

  void synchronize() override { Import<>(this, "hipDeviceSynchronize")(); }

  double time(const std::function<void()>& enqueue) override {
    return time_with_events({"hipEventCreateWithFlags", "hipEventRecord", "hipEventSynchronize",
                             "hipEventElapsedTime", "hipEventDestroy"},
                            enqueue);
  }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    Import<void**, std::size_t>(this, "hipMalloc")(&memory, bytes);
    return memory;
  }

  void free(void* memory) override { Import<void*>(this, "hipFree")(memory); }

  void copy(const Array& from, const Array& to) override {
    Import<void*, const void*, std::size_t, int>(this, "hipMemcpy")(to.data, from.data,
                                                                    from.bytes(), infer_direction);
  }

 private:
  std::string describe(int status) const override {
    const auto name_of_error = reinterpret_cast<const char* (*)(int)>(symbol("hipGetErrorName"));
    return name_of_error ? name_of_error(status) : "error " + std::to_string(status);
  }

  std::string properties(int device) const {
    std::string all(8192, '\0');
    const Import<void*, int> newer(this, "hipGetDevicePropertiesR0600"),
        older(this, "hipGetDeviceProperties");
    (newer ? newer : older)(all.data(), device);
    return all;
  }

  const Import<int*> get_device_{this, "hipGetDevice"};
  const Import<int> set_device_{this, "hipSetDevice"};
  const Import<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
               void**, void**>
      launch_{this, "hipModuleLaunchKernel"};
  const Import<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
               void**>
      launch_cooperative_{this, "hipModuleLaunchCooperativeKernel"};
  int count_ = 0;
};

// Prefer a runtime that is already loaded. PyTorch and others bring their own, and a second runtime
// would not recognise their memory.
Strings runtimes_to_try() {
  Strings files;
  const auto note = [](dl_phdr_info* loaded, std::size_t, void* list) {
    if (name_of(loaded->dlpi_name).starts_with("libamdhip64")) {
      static_cast<Strings*>(list)->emplace_back(loaded->dlpi_name);
    }
    return 0;
  };
  ::dl_iterate_phdr(note, &files);
  for (const auto* version : {"", ".7", ".6", ".5"})
    files.push_back(std::string("libamdhip64.so") + version);
  const char* rocm = std::getenv("ROCM_PATH");
  files.push_back((rocm && *rocm ? rocm : "/opt/rocm") + std::string("/lib/libamdhip64.so"));
  return files;
}

}  // namespace

std::unique_ptr<Driver> load_hip_runtime() {
  for (const auto& file : runtimes_to_try()) {
    if (void* handle = ::dlopen(file.c_str(), RTLD_NOW))
      return std::make_unique<HipRuntime>(handle);
  }
  throw Error(ErrorKind::toolchain,
              "AMD's HIP runtime, libamdhip64.so, is not installed; install ROCm or set ROCM_PATH");
}

}  // namespace hawk::runtime
