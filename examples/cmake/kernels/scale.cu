#include "factor.h"

extern "C" __global__ void scale(float* x, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) x[i] *= FACTOR;
}
