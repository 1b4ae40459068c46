// Where the bytes of a file go.
#pragma once

#include "gpu/read/contents.hpp"

namespace hawk::inspection {

struct Size {
  std::uint64_t unpacked = 0;  ///< If no image were compressed.
  std::uint64_t stored = 0;    ///< In the file.
  std::uint64_t in_wheel = 0;  ///< In the wheel, which compresses its files. Elsewhere, as stored.

  Size& operator+=(const Size& other);
  bool operator==(const Size&) const = default;
};

/// The bytes of one form and arch. What is not GPU code has no arch.
struct Share {
  std::string form, arch;
  Size size;
};
using Shares = std::vector<Share>;

/// How many bytes of a wheel hold what comes before an offset of one of its files.
using WheelOffset = std::function<std::uint64_t(std::uint64_t)>;

/// Divides up all of a binary.
Shares shares_of(const gpu::Contents& contents, const WheelOffset& wheel_offset);
/// Adds to the share of the same form and arch, if there is one.
void add_share(Shares& shares, const Share& share);
Size total_of(const Shares& shares);

}  // namespace hawk::inspection
