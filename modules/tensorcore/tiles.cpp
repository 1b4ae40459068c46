// Builds the vector code for each instruction set, and finds those that this CPU has.
//
// Highway's CPU detection is in its shared library. hawk does its own detection, so it needs only
// Highway's headers.
#include "modules/tensorcore/tiles.hpp"

#include "modules/tensorcore/terms.hpp"
#include "util/cpu_features.hpp"

#ifndef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "modules/tensorcore/tiles.cpp"
#ifdef __x86_64__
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
  const auto add = [&](const Strings& features, TileCode (*code)()) {
    if (code && missing_cpu_features(features).empty()) codes.push_back(code());
  };
  add({"avx2", "fma", "bmi2", "f16c", "avx512f", "avx512bw", "avx512dq", "avx512vl"},
      HWY_CHOOSE_AVX3(tile_code));
  add({"avx2", "fma", "bmi2", "f16c"}, HWY_CHOOSE_AVX2(tile_code));
  add({"sse4_2"}, HWY_CHOOSE_SSE4(tile_code));
#elif HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && !HWY_HAVE_SCALABLE
  codes.push_back(HWY_STATIC_DISPATCH(tile_code)());
#endif
  return codes;
}

}  // namespace hawk::tensorcore
#endif
