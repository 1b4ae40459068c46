#pragma once

/// The first byte of a key. Records of a lower-case type can be evicted, and others are kept.
/// Modules have further types, and docs/formats.md lists them all.
namespace hawk::record_type {

inline constexpr char entry = 'e';    ///< Then key[32], layout[8] and state[16].
inline constexpr char history = 'h';  ///< Then kernel[16] and key[32].
inline constexpr char run = 'r';      ///< Then a hash of the command.
inline constexpr char digest = 'd';   ///< Then a hash of a path and its stamp.
inline constexpr char stamps = 'k';   ///< Then a hash of a list of the toolchain's inputs.
inline constexpr char usage = 'U';    ///< Then the key of an evictable record.
inline constexpr char clock = 'C';

}  // namespace hawk::record_type
