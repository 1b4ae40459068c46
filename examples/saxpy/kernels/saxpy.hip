#include <hip/hip_runtime.h>

#include "saxpy.h"

extern "C" __global__ void __launch_bounds__(BLOCK)
    saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] = saxpy_one(a, x[i], y[i]);
}
