// libcuda.so.1. The names, numbers and layouts come from NVIDIA's own header.
#include <cuda.h>

#include <span>

#include "machine.hpp"

struct CUctx_st {
  int device;
};
struct CUmod_st : fake::Module {};
struct CUfunc_st : fake::Function {};
struct CUgraph_st : fake::Graph {};
struct CUgraphExec_st : fake::Graph {};
struct CUevent_st : fake::Event {};
struct CUstream_st {};

namespace {

constexpr int most_shared_bytes = 99 << 10;
bool is_initialised = false;
CUctx_st primary[] = {{0}, {1}, {2}, {3}};
thread_local std::vector<CUcontext> contexts;

CUresult check(bool is_valid, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  fake::check_alive();
  if (!is_initialised) return CUDA_ERROR_NOT_INITIALIZED;
  return is_valid ? CUDA_SUCCESS : otherwise;
}

CUresult in_context(const auto& action) {
  if (contexts.empty()) return check(false, CUDA_ERROR_INVALID_CONTEXT);
  return check(action(contexts.back()->device));
}

int capability(int device) {
  return std::stoi(fake::devices().at(device).substr(3));
}

}  // namespace

CUresult cuInit(unsigned flags) {
  is_initialised = true;
  return check(flags == 0);
}

CUresult cuDriverGetVersion(int* version) {
  const char* chosen = std::getenv("FAKE_CUDA_VERSION");
  *version = chosen ? std::stoi(chosen) : CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult, const char** name) {
  return *name = "CUDA_ERROR_FAKE", CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) {
  return *text = "the fake refuses", CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  return *count = static_cast<int>(fake::devices().size()), check(true);
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return *device = ordinal, check(fake::is_device(ordinal));
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  std::snprintf(name, length, "Fake GPU");
  return check(fake::is_device(device));
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const std::map<CUdevice_attribute, int> known = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability(device) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability(device) % 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
       std::getenv("FAKE_EXCLUSIVE") ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, most_shared_bytes}};
  if (known.contains(which)) *value = known.at(which);
  return check(known.contains(which));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (!fake::claim_device()) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  *context = &primary[device];
  return check(fake::is_device(device), CUDA_ERROR_INVALID_DEVICE);
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = contexts.empty() ? nullptr : contexts.back(), check(true);
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return *id = 100 + context->device, check(true);
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return contexts.push_back(context), check(context);
}
CUresult cuCtxSynchronize() {
  return in_context([](int) { return fake::may_wait(); });
}
CUresult cuCtxGetDevice(CUdevice* out) {
  return in_context([&](int device) { return *out = device, true; });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return in_context([&](int) { return *context = contexts.back(), contexts.pop_back(), true; });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context([&](int) {
    return *address = reinterpret_cast<CUdeviceptr>(fake::allocate(bytes)), bytes > 0;
  });
}

// NOLINTBEGIN(performance-no-int-to-ptr)
CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&](int) { return fake::free(reinterpret_cast<char*>(address)); });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return in_context([&](int) {
    return fake::copy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
  });
}
// NOLINTEND(performance-no-int-to-ptr)

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return in_context([&](int device) {
    if (!fake::may_load() || count != 2 || options[0] != CU_JIT_ERROR_LOG_BUFFER ||
        options[1] != CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      return false;
    std::memset(values[0], 0, reinterpret_cast<size_t>(values[1]));
    const auto* elf = fake::as_elf(image);
    const int arch =
        elf ? static_cast<int>(elf->e_flags >> (elf->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0)) & 0xFF
            : std::stoi(std::strstr(static_cast<const char*>(image), ".target sm_") + 11);
    if (arch > capability(device) || (elf && arch / 10 != capability(device) / 10)) return false;
    *module = static_cast<CUmodule>(
        fake::load(device, image, (elf ? "sm_" : "compute_") + std::to_string(arch)));
    return true;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&](int device) { return fake::unload(module, device); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = static_cast<CUfunction>(fake::find(module, name));
  return check(*function, CUDA_ERROR_NOT_FOUND);
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  *address = reinterpret_cast<CUdeviceptr>(fake::find_variable(module, name, bytes));
  return check(*address, CUDA_ERROR_NOT_FOUND);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
  *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? fake::most_threads : 0;
  return check(*value || which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
    return function->allows_large_clusters = value, check(true);
  function->allowed_shared_bytes = value;
  return check(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
               value <= most_shared_bytes);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  return in_context([&](int device) {
    return !extra && fake::launch(*function, device, {grid_x, grid_y, grid_z},
                                  {block_x, block_y, block_z}, shared_bytes, stream, arguments);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* how, CUfunction function, void** arguments,
                          void** extra) {
  return in_context([&](int device) {
    std::string more;
    for (const auto& [id, padding, value] : std::span(how->attrs, how->numAttrs)) {
      if (id != CU_LAUNCH_ATTRIBUTE_COOPERATIVE && capability(device) < 90) return false;
      if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        const auto [x, y, z] = value.clusterDim;
        if (x * y * z > (function->allows_large_clusters ? 16 : 8)) return false;
        more += " cluster=" + fake::text({x, y, z});
      } else if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value.cooperative) {
        more += " cooperative";
      } else if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                 value.programmaticStreamSerializationAllowed) {
        more += " pdl";
      } else {
        return false;
      }
    }
    return !extra && fake::launch(*function, device, {how->gridDimX, how->gridDimY, how->gridDimZ},
                                  {how->blockDimX, how->blockDimY, how->blockDimZ},
                                  how->sharedMemBytes, how->hStream, arguments, more);
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return *stream = new CUstream_st, check(true);
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return check(fake::begin_capture(stream));
}
CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
  return *graph = static_cast<CUgraph>(fake::end_capture()), check(*graph);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const bool is_active = fake::capture && fake::capture->stream == stream;
  *status = is_active ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return check(stream || !fake::capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  const bool was_relaxed = std::exchange(fake::is_relaxed, *mode == CU_STREAM_CAPTURE_MODE_RELAXED);
  return *mode = was_relaxed ? CU_STREAM_CAPTURE_MODE_RELAXED : CU_STREAM_CAPTURE_MODE_GLOBAL,
         check(true);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long) {
  return *ready = new CUgraphExec_st{*graph}, check(true);
}
CUresult cuGraphLaunch(CUgraphExec graph, CUstream) {
  return check(fake::replay(*graph));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](int) { return *event = new CUevent_st, flags == CU_EVENT_DEFAULT; });
}
CUresult cuEventRecord(CUevent event, CUstream) {
  return event->time = std::chrono::steady_clock::now(), check(true);
}
CUresult cuEventSynchronize(CUevent) {
  return check(fake::may_wait());
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return *milliseconds = fake::milliseconds_between(*start, *end), check(true);
}
CUresult cuEventDestroy(CUevent event) {
  return delete event, check(true);
}
