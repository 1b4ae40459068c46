// Drops device buffers during a capture, and after the driver has shut down.
#include <dlfcn.h>

#include <hawk/runtime.hpp>

namespace {

std::optional<hawk::DeviceBuffer> lasting;

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  void* driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(Arguments...)>(::dlsym(driver, name))(arguments...);
}

}  // namespace

int main() try {
  const hawk::Device gpu{hawk::Device::cuda};
  int number = 0;
  lasting.emplace(hawk::Array::of(&number, 1), gpu);
  std::optional<hawk::DeviceBuffer> brief(std::in_place, hawk::Array::of(&number, 1), gpu);
  const hawk::Array freed = brief->array();
  void *stream = nullptr, *graph = nullptr;
  call("cuStreamCreate", &stream, 0);
  call("cuStreamBeginCapture_v2", stream, 0);
  brief.reset();
  if (call("cuStreamEndCapture", stream, &graph) != 0) return 1;
  hawk::synchronize(gpu);
  try {
    const hawk::DeviceBuffer copy(freed, {});
  } catch (const hawk::Error&) {
    return 0;
  }
  return 2;
} catch (const std::exception&) {
  return 3;
}
