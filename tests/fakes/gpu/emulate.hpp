// Lets g++ compile a GPU kernel's source, so that a fake driver can run it thread by thread.
// Include it first, and end the source with EMULATE(symbol) for each kernel.
#pragma once

#include <math.h>
#include <ucontext.h>

#include <bit>
#include <cstring>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#define __CUDACC__
#define __global__
#define __device__
#define __constant__
#define __host__
// In a function this makes a variable static, and unlike `static` it can follow `extern`.
#define __shared__ thread_local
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

template <class Number>
Number atomicAdd(Number* place, Number value) {
  return std::exchange(*place, *place + value);
}

template <class Word>
Word atomicCAS(Word* place, Word expected, Word value) {
  return std::exchange(*place, *place == expected ? value : *place);
}

inline ucontext_t scheduler, *running;
inline const std::function<void()>* thread_body;

inline void __syncthreads() {
  swapcontext(running, &scheduler);
}

// Each thread has a stack of its own, and runs in turn up to its next barrier.
inline void run_block_with_barriers(const std::function<void()>& body) {
  constexpr std::size_t stack_bytes = 1 << 16;
  const std::size_t count = blockDim.x * blockDim.y * blockDim.z;
  static std::vector<char> stacks;
  stacks.resize(count * stack_bytes);
  std::vector<ucontext_t> threads(count);
  thread_body = &body;
  for (std::size_t i = 0; i < count; ++i) {
    getcontext(&threads[i]);
    threads[i].uc_stack = {&stacks[i * stack_bytes], 0, stack_bytes};
    threads[i].uc_link = &scheduler;
    makecontext(&threads[i], [] { (*thread_body)(), running = nullptr; }, 0);
  }
  do {
    for (ucontext_t& thread : threads) {
      swapcontext(&scheduler, running = &thread);
      next_index(threadIdx, blockDim);
    }
  } while (running);
}

// The arguments are copied, as a launch or a graph copies them.
template <class... Parameters>
std::function<void()> emulate(void (*kernel)(Parameters...), Index3 grid, Index3 block,
                              void** arguments, bool has_barriers) {
  const auto values = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple(*static_cast<Parameters*>(arguments[I])...);
  }(std::index_sequence_for<Parameters...>());
  return [=] {
    gridDim = grid;
    blockDim = block;
    do {
      if (has_barriers) {
        run_block_with_barriers([&] { std::apply(kernel, values); });
        continue;
      }
      do {
        std::apply(kernel, values);
      } while (next_index(threadIdx, block));
    } while (next_index(blockIdx, grid));
  };
}

#define EMULATE(symbol) EMULATE_KERNEL(symbol, false)
#define EMULATE_KERNEL(symbol, has_barriers)                                 \
  extern "C" void emulate_##symbol(Index3 grid, Index3 block, void** values, \
                                   std::function<void()>* work) {            \
    *work = emulate(symbol, grid, block, values, has_barriers);              \
  }
