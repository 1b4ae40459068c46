// The entry points. Bundles hold them, so their types never change:
//
//   host   const char* entry(const void* arguments, long long begin, long long end)
//          runs the samples from begin up to end, and returns null or why it failed
//   GPU    __global__ void entry(arguments)
//          runs all samples, on any grid of one dimension and at most 2^31 threads
#pragma once

#include "hawk/kernel/math.hpp"
#include "hawk/kernel/parameters.hpp"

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
  typename ArgumentsOf<Kernel>::State states;
#pragma unroll unroll
  for (Count i = (static_cast<Count>(blockIdx.x) * blockDim.x) + threadIdx.x; i < samples;
       i += threads) {
    run_sample<Kernel>(arguments.slots, states,
                       Cursor<ArgumentsOf<Kernel>::rank>{sample_at(arguments, i), 0});
  }
  finish(arguments.slots, states);
}

template <class Kernel, bool IsNeeded>
HAWK_FUNCTION void enter(const ArgumentsOf<Kernel>& arguments) {
  if constexpr (IsNeeded) run_thread<Kernel>(arguments);
}

#define HAWK_DETAIL_ENTRY(symbol, kernel, is_needed)                     \
  extern "C" __global__ void __launch_bounds__(hawk::detail::block_size) \
      symbol(const hawk::detail::ArgumentsOf<kernel> arguments) {        \
    hawk::detail::enter<kernel, is_needed>(arguments);                   \
  }

#else

/// Runs a sample that lies `steps` after `at` in the same row.
template <class Kernel, class Arguments>
void run_after(const Arguments& arguments, typename Arguments::State& states,
               Cursor<Arguments::rank> at, long long steps) {
  at.sample.flat += steps;
  at.sample.position[Arguments::rank > 0 ? Arguments::rank - 1 : 0] += steps;
  at.lane = static_cast<int>(steps);
#ifdef __cpp_exceptions
  try {
#endif
    run_sample<Kernel>(arguments.slots, states, at);
#ifdef __cpp_exceptions
  } catch (Fault& fault) {
    fault.sample = at.sample.flat;
    throw;
  }
#endif
}

/// A loop that scatters cannot vectorise, and so its own branch would be much of its work.
constexpr int scalar_unroll = 4 * unroll;

template <class Kernel, class Arguments>
void run_consecutive(const Arguments& arguments, typename Arguments::State& states,
                     const Cursor<Arguments::rank>& first, long long count) {
  if constexpr (Arguments::samples_share_outputs) {
#pragma GCC unroll scalar_unroll
    for (long long i = 0; i < count; ++i) run_after<Kernel>(arguments, states, first, i);
  } else {
    // The caller has checked that no two samples share memory that is written.
#ifdef __clang__
#pragma clang loop unroll_count(unroll)
#else
#pragma GCC ivdep
#pragma GCC unroll unroll
#endif
    for (long long i = 0; i < count; ++i) run_after<Kernel>(arguments, states, first, i);
  }
}

/// The positions along one axis from which no Stencil reaches past its edge.
struct Interior {
  long long begin = 0, end = ~0ULL >> 1;
};

template <class First, class... Rest>
Interior interior_along(const Slots<First, Rest...>& slots, int axis) {
  Interior interior;
  if constexpr (sizeof...(Rest) > 0) interior = interior_along(slots.rest, axis);
  if constexpr (Access<First>::reach >= 0) {
    interior.begin = hawk::max<long long>(interior.begin, Access<First>::reach);
    interior.end = hawk::min(interior.end, slots.first.shape[axis] - Access<First>::reach);
  }
  return interior;
}

/// Says whether the sample is interior, and returns how many from it on, up to `most`, are alike.
template <class Arguments>
long long classify(const Arguments& arguments, Cursor<Arguments::rank>& at, long long most) {
  for (int axis = 0; axis < Arguments::rank; ++axis) {
    const Interior interior = interior_along(arguments.slots, axis);
    const long long position = at.sample.position[axis];
    const bool is_last = axis == Arguments::rank - 1;
    if (position < interior.begin)
      return is_last ? hawk::min(most, interior.begin - position) : most;
    if (position >= interior.end) return most;
    if (is_last) most = hawk::min(most, interior.end - position);
  }
  at.sample.is_interior = true;
  return most;
}

template <class Kernel, class Arguments = ArgumentsOf<Kernel>>
void run_range(const Arguments& arguments, long long begin, long long end) {
  constexpr int rank = Arguments::rank;
  typename Arguments::State states;
  for (long long count = 0; begin < end; begin += count) {
    Cursor<rank> at{sample_at(arguments, begin), 0};
    count = end - begin;
    if constexpr (rank > 1) {
      count = hawk::min(count,
                        shape_of_samples(arguments.slots)[rank - 1] - at.sample.position[rank - 1]);
    }
    if constexpr (Arguments::has_lanes) count = hawk::min<long long>(count, lanes);
    if constexpr (Arguments::has_stencil) {
      count = classify(arguments, at, count);
      // This is a copy of the loop, from which the compiler drops the checks.
      if (at.sample.is_interior) {
        run_consecutive<Kernel>(arguments, states, at, count);
        continue;
      }
    }
    run_consecutive<Kernel>(arguments, states, at, count);
  }
  finish(arguments.slots, states);
}

template <class Kernel, bool IsNeeded>
__attribute__((flatten)) const char* enter(const void* packed, long long begin, long long end) {
  if constexpr (IsNeeded) {
    constexpr long long fixed = fixed_samples<ArgumentsOf<Kernel>>;
    // A copy, which no store can be suspected of changing.
    const auto arguments = *static_cast<const ArgumentsOf<Kernel>*>(packed);
#ifdef __cpp_exceptions
    try {
#endif
      if (fixed >= 0 && end - begin == fixed) {
        run_range<Kernel>(arguments, 0, fixed);
      } else {
        run_range<Kernel>(arguments, begin, end);
      }
#ifdef __cpp_exceptions
    } catch (const Fault& fault) {
      return message_of(fault);
    }
#endif
  }
  return nullptr;
}

#define HAWK_DETAIL_ENTRY(symbol, kernel, is_needed)                      \
  extern "C" __attribute__((visibility("default"))) const char* symbol(   \
      const void* arguments, long long begin, long long end) {            \
    return hawk::detail::enter<kernel, is_needed>(arguments, begin, end); \
  }

#endif

}  // namespace hawk::detail
