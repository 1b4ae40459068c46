// libamdhip64.so. The names, numbers and layouts come from AMD's own header.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "machine.hpp"

struct ihipModule_t : fake::Module {};
struct ihipModuleSymbol_t : fake::Function {};
struct ihipGraph : fake::Graph {};
struct hipGraphExec : fake::Graph {};
struct ihipEvent_t : fake::Event {};
struct ihipStream_t {};

namespace {

thread_local int current = 0;

hipError_t check(bool is_valid) {
  fake::check_alive();
  return is_valid ? hipSuccess : hipErrorInvalidValue;
}

}  // namespace

const char* hipGetErrorName(hipError_t) {
  return "hipErrorFake";
}
hipError_t hipGetDeviceCount(int* count) {
  return *count = static_cast<int>(fake::devices().size()), hipSuccess;
}
hipError_t hipGetDevice(int* device) {
  return *device = current, hipSuccess;
}
hipError_t hipSetDevice(int device) {
  return check(fake::is_device(current = device));
}
hipError_t hipDeviceSynchronize() {
  return check(fake::may_wait());
}
hipError_t hipMalloc(void** address, size_t bytes) {
  return *address = fake::allocate(bytes), hipSuccess;
}
hipError_t hipFree(void* address) {
  return check(fake::free(address));
}
hipError_t hipModuleUnload(hipModule_t module) {
  return check(fake::unload(module, current));
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind direction) {
  return check(direction == hipMemcpyDefault && fake::copy(to, from, bytes));
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "Fake gfx card");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s",
                fake::devices().at(device).c_str());
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  const auto* elf = fake::as_elf(image);
  const auto arch = fake::devices().at(current), processor = arch.substr(0, arch.find(':'));
  if (!fake::may_load() || !elf ||
      !::memmem(image, elf->e_shoff, ("--" + processor).c_str(), processor.size() + 2))
    return hipErrorNoBinaryForGpu;
  *module = static_cast<hipModule_t>(fake::load(current, image, processor));
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  *function = static_cast<hipFunction_t>(fake::find(module, name));
  if (*function) (*function)->allowed_shared_bytes = 64 << 10;
  return check(*function);
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t) {
  *value = which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? fake::most_threads : 0;
  return check(*value || which == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** arguments, void** extra) {
  return check(!extra &&
               fake::launch(*function, current, {grid_x, grid_y, grid_z},
                            {block_x, block_y, block_z}, shared_bytes, stream, arguments));
}

// The header has this only from ROCm 5.5 on.
extern "C" hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x,
                                                       unsigned grid_y, unsigned grid_z,
                                                       unsigned block_x, unsigned block_y,
                                                       unsigned block_z, unsigned shared_bytes,
                                                       hipStream_t stream, void** arguments) {
  return check(fake::launch(*function, current, {grid_x, grid_y, grid_z},
                            {block_x, block_y, block_z}, shared_bytes, stream, arguments,
                            " cooperative"));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module,
                              const char* name) {
  return *address = fake::find_variable(module, name, bytes), check(*address);
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) {
  return *stream = new ihipStream_t, hipSuccess;
}
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
  return check(fake::begin_capture(stream));
}
hipError_t hipStreamEndCapture(hipStream_t, hipGraph_t* graph) {
  return *graph = static_cast<hipGraph_t>(fake::end_capture()), check(*graph);
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  const bool is_active = fake::capture && fake::capture->stream == stream;
  *status = is_active ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  return stream || !fake::capture ? hipSuccess : hipErrorStreamCaptureImplicit;
}
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  const bool was_relaxed = std::exchange(fake::is_relaxed, *mode == hipStreamCaptureModeRelaxed);
  return *mode = was_relaxed ? hipStreamCaptureModeRelaxed : hipStreamCaptureModeGlobal, hipSuccess;
}
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* ready, hipGraph_t graph,
                                        unsigned long long) {
  return *ready = new hipGraphExec{*graph}, hipSuccess;
}
hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t) {
  return check(fake::replay(*graph));
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return *event = new ihipEvent_t, check(flags == hipEventDefault);
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  return event->time = std::chrono::steady_clock::now(), hipSuccess;
}
hipError_t hipEventSynchronize(hipEvent_t) {
  return check(fake::may_wait());
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return *milliseconds = fake::milliseconds_between(*start, *end), hipSuccess;
}
hipError_t hipEventDestroy(hipEvent_t event) {
  return delete event, hipSuccess;
}
