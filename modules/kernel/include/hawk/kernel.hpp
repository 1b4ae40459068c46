// One function of one sample, as a kernel for CPUs and for NVIDIA and AMD GPUs:
//
//   HAWK_KERNEL(scale, Real x, hawk::Param<Real> a, hawk::Mutable<Real> y) { y = a * x; }
//
// hawk supplies this header to the sources that name it. It includes no standard header, since
// NVRTC has none, and leaves short capitals such as N to the user's macros. docs/kernels.md is the
// guide.
#pragma once

#include "hawk/kernel/dot.hpp"
#include "hawk/kernel/entry.hpp"
#include "hawk/kernel/math.hpp"
#include "hawk/kernel/signature.hpp"

/// Begins a kernel's definition, at file scope. If the parameters use the type `Real`, it is built
/// for float and for double, as the symbols NAME_f32 and NAME_f64.
#define HAWK_KERNEL(name, ...)                                                        \
  namespace {                                                                         \
  template <class Real>                                                               \
  struct hawk_kernel_##name {                                                         \
    static HAWK_FUNCTION void sample(__VA_ARGS__);                                    \
  };                                                                                  \
  }                                                                                   \
  HAWK_DETAIL_EXPORT(name##_f32, hawk_kernel_##name, float, #name "\n" #__VA_ARGS__)  \
  HAWK_DETAIL_EXPORT(name##_f64, hawk_kernel_##name, double, #name "\n" #__VA_ARGS__) \
  template <class Real>                                                               \
  HAWK_FUNCTION void hawk_kernel_##name<Real>::sample(__VA_ARGS__)

#define HAWK_DETAIL_EXPORT(symbol, kernel, real, declaration) \
  HAWK_DETAIL_ENTRY(symbol, kernel, real)                     \
  HAWK_DETAIL_SIGNATURE(hawk_signature_##symbol, kernel, real, declaration)
