// Lets g++ compile a GPU kernel's source, so that a fake driver can run it thread by thread.
// Include it first, and end the source with EMULATE(symbol) for each kernel.
#pragma once

#include <math.h>

#include <bit>
#include <cstring>
#include <functional>
#include <tuple>
#include <utility>

#define __CUDACC__
#define __global__
#define __device__
#define __constant__
#define __host__
#define __shared__
#define __launch_bounds__(...)
#define __trap __builtin_trap
#define __float_as_uint std::bit_cast<unsigned>
#define __uint_as_float std::bit_cast<float>
#define __longlong_as_double std::bit_cast<double>
#define __mul64hi(a, b) static_cast<long long>((static_cast<__int128>(a) * (b)) >> 64)

struct Index3 {
  unsigned x, y, z;
};
inline Index3 gridDim, blockDim, blockIdx, threadIdx;

inline bool next_index(Index3& index, const Index3& size) {
  if (++index.x < size.x) return true;
  if (index.x = 0; ++index.y < size.y) return true;
  if (index.y = 0; ++index.z < size.z) return true;
  return index.z = 0, false;
}

// The arguments are copied, as a launch or a graph copies them.
template <class... Parameters>
std::function<void()> emulate(void (*kernel)(Parameters...), Index3 grid, Index3 block,
                              void** arguments) {
  const auto values = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple(*static_cast<Parameters*>(arguments[I])...);
  }(std::index_sequence_for<Parameters...>());
  return [=] {
    gridDim = grid;
    blockDim = block;
    do {
      do {
        std::apply(kernel, values);
      } while (next_index(threadIdx, block));
    } while (next_index(blockIdx, grid));
  };
}

#define EMULATE(symbol)                                                      \
  extern "C" void emulate_##symbol(Index3 grid, Index3 block, void** values, \
                                   std::function<void()>* work) {            \
    *work = emulate(symbol, grid, block, values);                            \
  }
