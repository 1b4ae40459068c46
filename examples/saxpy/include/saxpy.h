#pragma once

#if defined(__CUDACC__) || defined(__HIP__)
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

ANYWHERE inline float saxpy_one(float a, float x, float y) {
  return (a * x) + y;
}
