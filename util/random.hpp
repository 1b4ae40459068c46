#pragma once

#include <sys/random.h>

#include <cstdint>
#include <string>
#include <system_error>

namespace hawk {

/// The next number of SplitMix64, which is the same with any standard library.
inline std::uint64_t split_mix(std::uint64_t& state) {
  auto bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// Up to 256 bytes from the kernel.
inline std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0)
    throw std::system_error(errno, std::generic_category());
  return bytes;
}

}  // namespace hawk
