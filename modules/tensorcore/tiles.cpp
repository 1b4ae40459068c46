// Builds the vector code for each instruction set, and finds those that this CPU has.
//
// Highway's own detection is in its shared library, and runs CPUID. glibc has the answers already,
// so with those hawk needs only Highway's headers.
#include "modules/tensorcore/tiles.hpp"

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/reference.hpp"

#ifndef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "modules/tensorcore/tiles.cpp"
#ifdef __x86_64__
#ifndef _Bool
#define _Bool bool  // Older glibcs use it in C++ too, where clang has none.
#endif
#include <sys/platform/x86.h>
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_COMPILE_ONLY_STATIC
#endif
#endif

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && !HWY_HAVE_SCALABLE
#include "modules/tensorcore/tiles_inl.hpp"
#endif

#if HWY_ONCE
namespace hawk::tensorcore {

std::vector<TileCode> tile_codes() {
  std::vector<TileCode> codes;
#ifdef __x86_64__
  const auto add = [&](bool is_supported, TileCode (*code)()) {
    if (is_supported && code) codes.push_back(code());
  };
  const bool has_avx2 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) &&
                        CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(F16C);
  add(has_avx2 && CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
          CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL),
      HWY_CHOOSE_AVX3(tile_code));
  add(has_avx2, HWY_CHOOSE_AVX2(tile_code));
  add(CPU_FEATURE_ACTIVE(SSE4_2), HWY_CHOOSE_SSE4(tile_code));
#elif HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && !HWY_HAVE_SCALABLE
  codes.push_back(HWY_STATIC_DISPATCH(tile_code)());
#endif
  return codes;
}

}  // namespace hawk::tensorcore
#endif
