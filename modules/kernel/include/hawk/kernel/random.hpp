// Random numbers that are a function of a seed, a sample's index and the number of the draw. They
// have the same bits on every target, and for any number of threads.
//
// The generator is Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon,
// Moraes, Dror and Shaw. The seed is its key, and the index and the draw are its counter.
#pragma once

#include "hawk/kernel/elementary.hpp"
#include "hawk/kernel/math.hpp"

namespace hawk {
namespace detail {

struct RandomWords {
  unsigned words[4];
};

HAWK_FUNCTION RandomWords philox(unsigned long long key, unsigned long long low,
                                 unsigned long long high) {
  auto a = static_cast<unsigned>(low), b = static_cast<unsigned>(low >> 32);
  auto c = static_cast<unsigned>(high), d = static_cast<unsigned>(high >> 32);
  const auto first_key = static_cast<unsigned>(key), second_key = static_cast<unsigned>(key >> 32);
  for (unsigned round = 0; round < 10; ++round) {
    const unsigned long long first = 0xD2511F53ULL * a, second = 0xCD9E8D57ULL * c;
    a = static_cast<unsigned>(second >> 32) ^ b ^ (first_key + (round * 0x9E3779B9));
    c = static_cast<unsigned>(first >> 32) ^ d ^ (second_key + (round * 0xBB67AE85));
    b = static_cast<unsigned>(second);
    d = static_cast<unsigned>(first);
  }
  return {{a, b, c, d}};
}

/// From 0 up to 1. A float's bits are the leading ones of a double's.
template <class Real>
HAWK_FUNCTION Real fraction_of(unsigned high, unsigned low) {
  const Real leading = static_cast<Real>(static_cast<int>(high >> 8)) * Real(0x1p-24);
  if constexpr (is_same<Real, float>) return leading;
  return leading +
         (static_cast<Real>(static_cast<int>(((high & 0xFF) << 21) | (low >> 11))) * Real(0x1p-53));
}

}  // namespace detail

/// From 0 up to 1, which it never reaches. Give each draw of a sample a number of its own.
template <class Real>
HAWK_FUNCTION Real uniform(long long seed, long long index, long long draw = 0) {
  const auto random = detail::philox(seed, index, draw);
  return detail::fraction_of<Real>(random.words[0], random.words[1]);
}

/// A standard normal number, by the method of Box and Muller.
template <class Real>
HAWK_FUNCTION Real normal(long long seed, long long index, long long draw = 0) {
  using namespace detail;
  // With the other sign bit, it is independent of the uniform number of the same draw.
  const auto random = philox(seed, index, draw ^ (1ULL << 63));
  const Real log =
      log_of<false>(reduce_for_log(1 - fraction_of<Real>(random.words[0], random.words[1])));
  const Real angle =
      (fraction_of<Real>(random.words[2], random.words[3]) - Real(0.5)) * Real(0x1.921fb54442d18p0);
  return hawk::sqrt(-2 * log) * sin_in_quadrant<false>(angle, random.words[3]);
}

}  // namespace hawk
