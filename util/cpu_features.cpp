#include "util/cpu_features.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdint>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace hawk {
namespace {

// One word of the bits that the CPU or the kernel sets for supported features.
struct FeatureWord {
  std::uint64_t (*read)();
  std::string_view bits;  ///< Each item is NAME=BIT, with the compilers' name for the feature.
};

#if defined(__x86_64__)

constexpr std::string_view macro_prefix = "#define __", macro_suffix = "__ ";

// __builtin_cpu_supports is avoided because it would query the CPU at the start of every process.
template <unsigned Leaf, unsigned Subleaf, int Register>
std::uint64_t cpuid() {
  std::array<unsigned, 4> words{};
  __get_cpuid_count(Leaf, Subleaf, words.data(), &words[1], &words[2], &words[3]);
  return words[Register];
}

// A kernel or a hypervisor can leave wide registers off, though the CPU has them.
bool is_enabled(std::string_view name) {
  const bool is_avx = name.starts_with("avx") ||
                      contains({"fma", "f16c", "vaes", "vpclmulqdq", "xop", "fma4"}, name);
  if (!is_avx) return true;
  unsigned saved = 0, high = 0;
  if ((cpuid<1, 0, 2>() >> 27) & 1) __asm__("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
  const unsigned needed = name.starts_with("avx512") ? 0xE6 : 0x06;
  return (saved & needed) == needed;
}

constexpr auto feature_words = std::to_array<FeatureWord>({
    {cpuid<1, 0, 2>,
     "sse3=0 pclmul=1 ssse3=9 fma=12 sse4_1=19 sse4_2=20 movbe=22 popcnt=23 aes=25 avx=28 f16c=29"},
    {cpuid<7, 0, 1>,
     "bmi=3 avx2=5 bmi2=8 avx512f=16 avx512dq=17 adx=19 avx512ifma=21 avx512pf=26 avx512er=27 "
     "avx512cd=28 sha=29 avx512bw=30 avx512vl=31"},
    {cpuid<7, 0, 2>,
     "avx512vbmi=1 avx512vbmi2=6 gfni=8 vaes=9 vpclmulqdq=10 avx512vnni=11 avx512bitalg=12 "
     "avx512vpopcntdq=14"},
    {cpuid<7, 0, 3>, "amx_bf16=22 avx512fp16=23 amx_tile=24 amx_int8=25"},
    {cpuid<7, 1, 0>, "avxvnni=4 avx512bf16=5"},
    {cpuid<0x80000001, 0, 2>, "lzcnt=5 sse4a=6 xop=11 fma4=16 tbm=21"},
});

#elif defined(__aarch64__)

constexpr std::string_view macro_prefix = "#define __arm_feature_", macro_suffix = " ";

constexpr auto feature_words = std::to_array<FeatureWord>({
    {[] { return std::uint64_t{::getauxval(AT_HWCAP)}; },
     "aes=3 sha2=6 crc32=7 atomics=8 fp16_scalar_arithmetic=9 fp16_vector_arithmetic=10 qrdmx=12 "
     "jcvt=13 complex=14 rcpc=15 sha3=17 sm3=18 sm4=19 dotprod=20 sha512=21 sve=22 fp16_fml=23"},
    {[] { return std::uint64_t{::getauxval(AT_HWCAP2)}; },
     "sve2=1 frint=8 matmul_int8=13 bf16_vector_arithmetic=14"},
});

#else

constexpr std::string_view macro_prefix, macro_suffix;
constexpr std::array<FeatureWord, 0> feature_words;

#endif

#ifndef __x86_64__
bool is_enabled(std::string_view) {
  return true;
}
#endif

}  // namespace

Strings cpu_features_in(std::string_view macros) {
  const auto text = lower(macros);
  Strings found;
  for (const auto& word : feature_words) {
    for (const auto& item : split(word.bits, " ")) {
      auto name = split(item, "=").front();
      const auto line = std::string(macro_prefix).append(name).append(macro_suffix);
      if (holds(text, line)) found.push_back(std::move(name));
    }
  }
  std::ranges::sort(found);
  return found;
}

Strings missing_cpu_features(const Strings& features) {
  static const Strings& lacking = *[] {
    auto* all = new Strings;
    for (const auto& word : feature_words) {
      const auto bits = word.read();
      for (const auto& item : split(word.bits, " ")) {
        const auto parts = split(item, "=");
        if (!((bits >> std::stoi(parts.back())) & 1) || !is_enabled(parts.front()))
          all->push_back(parts.front());
      }
    }
    return all;
  }();
  Strings missing = features;
  std::erase_if(missing, [](const auto& name) { return !contains(lacking, name); });
  return missing;
}

std::string cpu_misfit(int machine, std::string_view features) {
#ifdef __aarch64__
  constexpr int own_machine = EM_AARCH64;
#else
  constexpr int own_machine = EM_X86_64;
#endif
  if (machine != own_machine) return "it was built for another family of CPUs";
  const auto missing = missing_cpu_features(split(features, " "));
  return missing.empty() ? "" : "it needs " + join(missing, ", ") + ", which this CPU lacks";
}

}  // namespace hawk
