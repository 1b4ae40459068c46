#pragma once

#include <sys/random.h>

#include <cstdint>
#include <string>
#include <system_error>

namespace hawk {

/// Returns the next SplitMix64 number. The sequence does not depend on the standard library.
inline std::uint64_t split_mix(std::uint64_t& state) {
  auto bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// Returns random bytes from the kernel. `count` must be at most 256.
inline std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0)
    throw std::system_error(errno, std::generic_category());
  return bytes;
}

}  // namespace hawk
