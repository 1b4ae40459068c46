// The words that differ between targets, and the settings that reach a kernel as macros.
#pragma once

static_assert(__cplusplus >= 201703L, "hawk/kernel.hpp needs the setting std to be c++17 or later");

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

/// HAWK_FUNCTION goes before a function that a kernel calls.
#if defined(__HIP__) || defined(__CUDACC__)
#define HAWK_ON_GPU 1
#define HAWK_FUNCTION __device__ inline
#define HAWK_DETAIL_CONSTANT __host__ __device__ constexpr
#else
#define HAWK_ON_GPU 0
#define HAWK_FUNCTION inline
#define HAWK_DETAIL_CONSTANT constexpr
#endif

#ifndef HAWK_INDEX_DTYPE
#define HAWK_INDEX_DTYPE int32
#endif
#ifndef HAWK_CONFIG_block_size
#define HAWK_CONFIG_block_size 256
#endif
#ifndef HAWK_CONFIG_unroll
#define HAWK_CONFIG_unroll 1
#endif

namespace hawk {
namespace detail {

using int32 = int;
using int64 = long long;

template <class One, class Another>
constexpr bool is_same = false;
template <class One>
constexpr bool is_same<One, One> = true;

template <bool Condition, class IfTrue, class IfFalse>
struct Choose {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choose<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};
template <bool Condition, class IfTrue, class IfFalse>
using Either = typename Choose<Condition, IfTrue, IfFalse>::Type;

template <class Item>
constexpr bool is_floating = is_same<Item, float> || is_same<Item, double>;

}  // namespace detail

/// The type that counts samples: the setting `index_dtype`.
using Index = detail::HAWK_INDEX_DTYPE;

/// A parameter with one value for all samples. In the kernel it is a `const Item`.
template <class Item>
using Param = const Item&&;

/// A parameter whose sample can be read and assigned.
template <class Item>
using Mutable = Item&;

}  // namespace hawk
