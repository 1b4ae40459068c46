// The entry points. Bundles hold them, so their types never change:
//
//   host   const char* entry(const void* arguments, long long begin, long long end)
//          runs the samples from begin up to end, and returns null or why it failed
//   GPU    __global__ void entry(arguments)
//          runs all samples, on any grid of one dimension and at most 2^31 threads
#pragma once

#include "hawk/kernel/arguments.hpp"

namespace hawk::detail {

constexpr int block_size = HAWK_CONFIG_block_size, unroll = HAWK_CONFIG_unroll;
static_assert(block_size >= 1 && block_size <= 1024, "block_size must be from 1 to 1024");
static_assert(unroll >= 1 && unroll <= 64, "unroll must be from 1 to 64");

#if HAWK_ON_GPU

template <class Kernel>
HAWK_FUNCTION void run_thread(const ArgumentsOf<Kernel>& arguments) {
  // Unsigned, so that the step past the last sample cannot overflow.
  using Count = decltype(Index() + 0U);
  constexpr long long fixed = fixed_samples<ArgumentsOf<Kernel>>;
  const auto samples = static_cast<Count>(fixed >= 0 ? fixed : arguments.samples);
  const Count threads = static_cast<Count>(gridDim.x) * blockDim.x;
#pragma unroll unroll
  for (Count i = (static_cast<Count>(blockIdx.x) * blockDim.x) + threadIdx.x; i < samples;
       i += threads) {
    run_sample<Kernel>(arguments.slots, static_cast<Index>(i));
  }
}

template <template <class> class Kernel, class Real>
HAWK_FUNCTION void enter(const ArgumentsOf<Kernel<Real>>& arguments) {
  if constexpr (is_needed<Kernel, Real>) run_thread<Kernel<Real>>(arguments);
}

#define HAWK_DETAIL_ENTRY(symbol, kernel, real)                          \
  extern "C" __global__ void __launch_bounds__(hawk::detail::block_size) \
      symbol(const hawk::detail::ArgumentsOf<kernel<real>> arguments) {  \
    hawk::detail::enter<kernel, real>(arguments);                        \
  }

#else

template <class Kernel>
void run_range(const ArgumentsOf<Kernel>& arguments, Index begin, Index end) {
  // The caller has checked that no two samples share memory that is written.
#ifdef __clang__
#pragma clang loop unroll_count(unroll)
#else
#pragma GCC ivdep
#pragma GCC unroll unroll
#endif
  for (Index i = begin; i < end; ++i) run_sample<Kernel>(arguments.slots, i);
}

template <template <class> class Kernel, class Real>
__attribute__((flatten)) const char* enter(const void* packed, long long begin, long long end) {
  if constexpr (is_needed<Kernel, Real>) {
    using Arguments = ArgumentsOf<Kernel<Real>>;
    constexpr long long fixed = fixed_samples<Arguments>;
    // A copy, which no store can be suspected of changing.
    const Arguments arguments = *static_cast<const Arguments*>(packed);
#ifdef __cpp_exceptions
    try {
#endif
      if (fixed >= 0 && end - begin == fixed) {
        run_range<Kernel<Real>>(arguments, 0, static_cast<Index>(fixed));
      } else {
        run_range<Kernel<Real>>(arguments, static_cast<Index>(begin), static_cast<Index>(end));
      }
#ifdef __cpp_exceptions
    } catch (const Fault& fault) {
      return fault.reason;
    }
#endif
  }
  return nullptr;
}

#define HAWK_DETAIL_ENTRY(symbol, kernel, real)                         \
  extern "C" __attribute__((visibility("default"))) const char* symbol( \
      const void* arguments, long long begin, long long end) {          \
    return hawk::detail::enter<kernel, real>(arguments, begin, end);    \
  }

#endif

}  // namespace hawk::detail
