// libamdhip64.so. The names, numbers and layouts come from AMD's own header.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "machine.hpp"

struct ihipModule_t : fake::Module {};
struct ihipModuleSymbol_t : fake::Function {};

namespace {

thread_local int current = 0;

hipError_t check(bool is_valid) {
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
  return hipSuccess;
}
hipError_t hipMalloc(void** address, size_t bytes) {
  return *address = fake::allocate(bytes), hipSuccess;
}
hipError_t hipFree(void* address) {
  return check(fake::allocations.erase(static_cast<char*>(address)));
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
  if (!elf || !::memmem(image, elf->e_shoff, ("--" + processor).c_str(), processor.size() + 2))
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
