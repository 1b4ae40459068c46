// Checked access to files that may be damaged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "hawk/error.hpp"

namespace hawk::gpu {

[[noreturn]] inline void refuse_format(const std::string& why) {
  throw Error(ErrorKind::input, why);
}

/// `length` bytes from `offset`. Throws an input error that names `what` if they are not all there.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t length,
                              const char* what) {
  if (offset > bytes.size() || length > bytes.size() - offset) {
    refuse_format(std::string(what) + " reaches past the end of its data");
  }
  return bytes.substr(offset, length);
}

/// A little-endian number or struct at any alignment.
template <class T>
T load(std::string_view bytes, std::uint64_t offset, const char* what) {
  T value{};
  slice(bytes, offset, sizeof value, what).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Returns the bytes without their leading zeros.
inline std::string_view skip_zeros(std::string_view bytes) {
  return bytes.substr(std::min(bytes.find_first_not_of('\0'), bytes.size()));
}

/// `total * part / whole`, where `part` is at most `whole`.
inline std::uint64_t share_of(std::uint64_t total, std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0
                    : static_cast<std::uint64_t>(static_cast<__uint128_t>(total) * part / whole);
}

inline std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace hawk::gpu
