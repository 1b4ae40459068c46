#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

struct Mixed {
  char tag;
  double scale;
  short parts[3];
};

// The last thread tells what the launch was like.
extern "C" __global__ void report(char small, double* out, Mixed mixed, float a, long long large) {
  if (blockIdx.x + blockIdx.y + blockIdx.z + 3 != gridDim.x + gridDim.y + gridDim.z) return;
  if (threadIdx.x + threadIdx.y + threadIdx.z + 3 != blockDim.x + blockDim.y + blockDim.z) return;
  int i = 0;
  out[i++] = gridDim.x, out[i++] = gridDim.y, out[i++] = gridDim.z;
  out[i++] = blockDim.x, out[i++] = blockDim.y, out[i++] = blockDim.z;
  out[i++] = small, out[i++] = mixed.tag, out[i++] = mixed.scale, out[i++] = mixed.parts[2];
  out[i++] = a, out[i++] = large;
}

extern __shared__ int lent[];

extern "C" __global__ void use_shared(int count, int* sum) {
  volatile int* shared = lent;
  for (int i = 0; i < count; ++i) shared[i] = i % 3;
  for (int i = 0; i < count; ++i) *sum += shared[i];
}

// It has no bounds check.
extern "C" __global__ void count_up(int* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i;
}

extern "C" __global__ void add_to(const double* x, double* y) {
  y[threadIdx.x] += x[threadIdx.x];
}

__constant__ int steps[4];
namespace totals {
__device__ long long sum;
}

extern "C" __global__ void add_steps() {
  for (int step : steps) totals::sum += step;
}

#ifdef EMULATE
__shared__ int lent[1 << 16];
EMULATE(report)
EMULATE(use_shared)
EMULATE(count_up)
EMULATE(add_to)
EMULATE(add_steps)
#endif
