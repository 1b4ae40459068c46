#include <cuda_fp16.h>

#include <cub/block/block_reduce.cuh>

#ifndef BLOCK
#define BLOCK 256
#endif
constexpr int block = BLOCK;

extern "C" __global__ void block_sum(int n, const __half* x, float* sums) {
  using Reduce = cub::BlockReduce<float, block>;
  __shared__ typename Reduce::TempStorage storage;
  const int i = blockIdx.x * block + threadIdx.x;
  const float sum = Reduce(storage).Sum(i < n ? __half2float(x[i]) : 0.0f);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
