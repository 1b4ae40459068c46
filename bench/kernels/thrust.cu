#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>

#include <cub/block/block_reduce.cuh>

__global__ void block_sum(int n, thrust::device_ptr<const float> x, float* sums) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ typename Reduce::TempStorage storage;
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float sum = Reduce(storage).Sum(i < n ? x.get()[i] : 0.0f);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

void sum_blocks(int n, thrust::device_ptr<const float> x, float* sums) {
  block_sum<<<(n + 255) / 256, 256>>>(n, x, sums);
}
