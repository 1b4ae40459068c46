#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#ifndef BLOCK
#define BLOCK 256
#endif

extern "C" void lengths(std::int64_t n, const float* x, float* y) {
  for (std::int64_t start = 0; start < n; start += BLOCK) {
    _mm_prefetch(x + start + BLOCK, _MM_HINT_T0);
    for (auto i = start; i < std::min(n, start + BLOCK); ++i) {
      y[i] = std::sqrt((x[i] * x[i]) + (y[i] * y[i]));
    }
  }
}
