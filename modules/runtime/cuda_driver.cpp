#include <mutex>

#include "modules/runtime/driver.hpp"
#include "modules/runtime/vendor_library.hpp"

namespace hawk::runtime {
namespace {

enum DeviceAttribute {
  compute_mode = 20,
  capability_major = 75,
  capability_minor = 76,
  most_shared_bytes = 97
};
enum SettableAttribute { most_dynamic_shared_bytes = 8, allows_large_clusters = 14 };
enum JitOption { error_log = 5, error_log_bytes = 6 };
constexpr std::size_t shared_bytes_without_asking = 48 << 10, portable_cluster = 8;

constexpr int exclusive_process = 3;

struct LaunchAttribute {
  enum Id { cooperative = 2, cluster = 4, programmatic_serialization = 6 };
  Id id{};
  alignas(8) Dim3 value;  // A switch is the first number alone.
  std::array<char, 64 - sizeof(Dim3)> rest_of_union{};
};

struct LaunchConfig {
  Dim3 grid, block;
  unsigned shared_bytes;
  void* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

class CudaDriver : public Driver, VendorLibrary {
 public:
  explicit CudaDriver(void* handle) : VendorLibrary(handle) {
    int count = 0;
    Import<unsigned>(this, "cuInit")(0);
    Import<int*>(this, "cuDeviceGetCount")(&count);
    primary_.resize(count);
  }

  int current_device() override {
    int device = 0;
    return context_device_.attempt(&device) == 0 ? device : 0;
  }

  // Uses the program's current context if it is on that device. Otherwise uses the primary context,
  // as CUDA's runtime does.
  Entered enter(int device) override {
    void* context = nullptr;
    current_context_(&context);
    if (context && current_device() == device) return {id_of(context), {}};
    push_context_(context = primary_context(device));
    return {id_of(context), [this] {
              void* popped = nullptr;
              pop_context_.attempt(&popped);
            }};
  }

  gpu::Arch arch(int device) override {
    return gpu::CudaArch{.capability =
                             (ask(device, capability_major) * 10) + ask(device, capability_minor)};
  }

  std::string name(int device) override {
    std::array<char, 256> text{};
    Import<char*, int, int>(this, "cuDeviceGetName")(text.data(), text.size() - 1, device);
    return text.data();
  }

  std::optional<gpu::Driver> version() override {
    int number = 0;
    Import<int*>(this, "cuDriverGetVersion")(&number);
    const int major = number / 1000, minor = number % 1000 / 10;
    if (major < 10 || minor > 9) return std::nullopt;
    return gpu::Driver(std::to_string(major) + "." + std::to_string(minor));
  }

  std::optional<std::size_t> shared_bytes(int device) override {
    return ask(device, most_shared_bytes);
  }

  bool is_exclusive(int device) override { return ask(device, compute_mode) == exclusive_process; }
  std::string path() override { return file(); }

  int exchange_capture_mode(int mode) override {
    return exchange_capture_mode_by("cuThreadExchangeStreamCaptureMode", mode);
  }
  bool is_capturing(void* stream) override {
    return is_capturing_by("cuStreamIsCapturing", stream);
  }

  void* load_module(const std::string& image) override {
    std::array<char, 16384> log{};
    const std::array options = {error_log, error_log_bytes};
    std::array values = {reinterpret_cast<std::uintptr_t>(log.data()), log.size() - 1};
    void* module = nullptr;
    const Import<void**, const void*, unsigned, const void*, void*> load(this,
                                                                         "cuModuleLoadDataEx");
    const int status =
        load.attempt(&module, image.c_str(), options.size(), options.data(), values.data());
    load.check(status, log.data());
    return module;
  }

  Memory variable(void* module, const std::string& symbol) override {
    std::uint8_t* address = nullptr;
    std::size_t bytes = 0;
    const Import<std::uint8_t**, std::size_t*, void*, const char*> find(this,
                                                                        "cuModuleGetGlobal_v2");
    find(&address, &bytes, module, symbol.c_str());
    return {address, bytes};
  }

  void* function(void* module, const std::string& symbol) override {
    void* found = nullptr;
    Import<void**, void*, const char*>(this, "cuModuleGetFunction")(&found, module, symbol.c_str());
    return found;
  }

  int attribute(void* function, FunctionAttribute which) override {
    int value = 0;
    Import<int*, FunctionAttribute, void*>(this, "cuFuncGetAttribute")(&value, which, function);
    return value;
  }

  void allow_shared_bytes(void* function, std::size_t bytes) override {
    if (bytes + attribute(function, FunctionAttribute::static_shared_bytes) <=
        shared_bytes_without_asking)
      return;
    set_attribute_(function, most_dynamic_shared_bytes, static_cast<int>(bytes));
  }

  void launch(void* function, const Launch& how, const LaunchAttributes& attributes,
              void** arguments) override {
    const auto& [grid, block, cluster, shared, stream, device] = how;
    if (cluster.x == 0 && !attributes.cooperative && !attributes.pdl) {
      return launch_(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream,
                     arguments, nullptr);
    }
    if (std::size_t{cluster.x} * cluster.y * cluster.z > portable_cluster) {
      set_attribute_(function, allows_large_clusters, 1);
    }
    std::array<LaunchAttribute, 3> list{};
    unsigned count = 0;
    if (cluster.x != 0) list[count++] = {LaunchAttribute::cluster, cluster};
    if (attributes.cooperative) list[count++] = {LaunchAttribute::cooperative, {1}};
    if (attributes.pdl) list[count++] = {LaunchAttribute::programmatic_serialization, {1}};
    const LaunchConfig config{grid,   block,       static_cast<unsigned>(shared),
                              stream, list.data(), count};
    launch_with_attributes_(&config, function, arguments, nullptr);
  }

  void synchronize() override { Import<>(this, "cuCtxSynchronize")(); }

  double time(const std::function<void()>& enqueue) override {
    const char* newer = "cuEventElapsedTime_v2";
    const char* elapsed_time = symbol(newer) ? newer : "cuEventElapsedTime";
    return time_with_events(
        {"cuEventCreate", "cuEventRecord", "cuEventSynchronize", elapsed_time, "cuEventDestroy_v2"},
        enqueue);
  }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    Import<void**, std::size_t>(this, "cuMemAlloc_v2")(&memory, bytes);
    return memory;
  }

  void free(void* memory) override { Import<void*>(this, "cuMemFree_v2")(memory); }

  void copy(const Array& from, const Array& to) override {
    Import<void*, const void*, std::size_t>(this, "cuMemcpy")(to.data, from.data, from.bytes());
  }

 private:
  std::string describe(int status) const override {
    const char *name = nullptr, *text = nullptr;
    Import<int, const char**>(this, "cuGetErrorName").attempt(status, &name);
    Import<int, const char**>(this, "cuGetErrorString").attempt(status, &text);
    return name && text ? text + (" (" + std::string(name) + ")")
                        : "error " + std::to_string(status);
  }

  int ask(int device, DeviceAttribute which) const {
    int value = 0;
    Import<int*, int, int>(this, "cuDeviceGetAttribute")(&value, which, device);
    return value;
  }

  void* primary_context(int device) {
    check_device_index({Device::cuda, device}, primary_.size());
    const std::lock_guard lock(mutex_);
    void*& context = primary_[device];
    if (!context) Import<void**, int>(this, "cuDevicePrimaryCtxRetain")(&context, device);
    return context;
  }

  // A context's address can be reused after it is destroyed. Its ID, available from CUDA 12,
  // cannot.
  std::uint64_t id_of(void* context) const {
    auto id = reinterpret_cast<std::uintptr_t>(context);
    if (context_id_) context_id_.attempt(context, &id);
    return id;
  }

  // The functions that a launch needs are looked up only once.
  const Import<void**> current_context_{this, "cuCtxGetCurrent"};
  const Import<int*> context_device_{this, "cuCtxGetDevice"};
  const Import<void*, std::uintptr_t*> context_id_{this, "cuCtxGetId"};
  const Import<void*> push_context_{this, "cuCtxPushCurrent_v2"};
  const Import<void**> pop_context_{this, "cuCtxPopCurrent_v2"};
  const Import<void*, int, int> set_attribute_{this, "cuFuncSetAttribute"};
  const Import<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
               void**, void**>
      launch_{this, "cuLaunchKernel"};
  const Import<const LaunchConfig*, void*, void**, void**> launch_with_attributes_{
      this, "cuLaunchKernelEx"};

  std::mutex mutex_;
  std::vector<void*> primary_;
};

}  // namespace

std::unique_ptr<Driver> load_cuda_driver() {
  void* handle = ::dlopen("libcuda.so.1", RTLD_NOW);
  if (handle) return std::make_unique<CudaDriver>(handle);
  throw Error(ErrorKind::toolchain,
              std::string("NVIDIA's driver is not installed: ") + ::dlerror());
}

}  // namespace hawk::runtime
