// A 128 x 128 tile of C = A * B, with 8 x 8 sums for each of 256 threads.
extern "C" __global__ void gemm(int n, const float* a, const float* b, float* c) {
  __shared__ float rows[32][128], columns[32][128];
  const int x = threadIdx.x % 16 * 8, y = threadIdx.x / 16 * 8;
  float sums[8][8] = {};
  for (int start = 0; start < n; start += 32) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int k = (i * 256 + threadIdx.x) / 128, at = threadIdx.x % 128;
      rows[k][at] = a[(blockIdx.y * 128 + at) * n + start + k];
      columns[k][at] = b[(start + k) * n + blockIdx.x * 128 + at];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32; ++k) {
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i / 8][i % 8] += rows[k][y + i / 8] * columns[k][x + i % 8];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    c[(blockIdx.y * 128 + y + i / 8) * n + blockIdx.x * 128 + x + i % 8] = sums[i / 8][i % 8];
  }
}
