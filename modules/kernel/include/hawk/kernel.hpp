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
#include "hawk/kernel/random.hpp"
#include "hawk/kernel/signature.hpp"

/// Begins a kernel's definition, at file scope. If the parameters use the type `Real`, it is built
/// for float and for double, as the symbols NAME_f32 and NAME_f64.
#define HAWK_KERNEL(name, ...)                                                             \
  HAWK_DETAIL_DECLARE(hawk_kernel_##name, __VA_ARGS__)                                     \
  HAWK_DETAIL_EXPORT(name##_f32, hawk_kernel_##name<float>, true, #name "\n" #__VA_ARGS__) \
  HAWK_DETAIL_EXPORT(name##_f64, hawk_kernel_##name<double>,                               \
                     (hawk::detail::is_needed<hawk_kernel_##name, double>),                \
                     #name "\n" #__VA_ARGS__)                                              \
  template <class Real>                                                                    \
  HAWK_FUNCTION void hawk_kernel_##name<Real>::sample(__VA_ARGS__)

/// The same for one type of `Real` alone. The suffix is f32 or f64.
#define HAWK_DETAIL_KERNEL(real, suffix, name, ...)                                            \
  HAWK_DETAIL_DECLARE(hawk_kernel_##name, __VA_ARGS__)                                         \
  HAWK_DETAIL_EXPORT(name##_##suffix, hawk_kernel_##name<real>, true, #name "\n" #__VA_ARGS__) \
  template <class Real>                                                                        \
  HAWK_FUNCTION void hawk_kernel_##name<Real>::sample(__VA_ARGS__)

#define HAWK_DETAIL_DECLARE(kernel, ...)           \
  namespace {                                      \
  template <class Real>                            \
  struct kernel {                                  \
    static HAWK_FUNCTION void sample(__VA_ARGS__); \
  };                                               \
  }

#define HAWK_DETAIL_EXPORT(symbol, kernel, is_needed, declaration) \
  HAWK_DETAIL_ENTRY(symbol, kernel, is_needed)                     \
  HAWK_DETAIL_SIGNATURE(hawk_signature_##symbol, kernel, is_needed, declaration)
