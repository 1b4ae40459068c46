#include "modules/inspect/sizes.hpp"

#include <algorithm>
#include <array>

namespace hawk::inspection {
namespace {

using Form = gpu::Part::Form;

std::string form_name(Form form) {
  constexpr std::array names = {"machine code",     "PTX",         "LTO-IR",
                                "bitcode",          "relocatable", "headers and padding",
                                "debug information"};
  return names.at(static_cast<std::size_t>(form));
}

// Nothing that is left over is compressed. In a damaged file, the parts may overlap.
Size left_of(const Size& whole, const Size& parts) {
  const auto stored = whole.stored - std::min(parts.stored, whole.stored);
  return {stored, stored, whole.in_wheel - std::min(parts.in_wheel, whole.in_wheel)};
}

}  // namespace

Size& Size::operator+=(const Size& other) {
  unpacked += other.unpacked;
  stored += other.stored;
  in_wheel += other.in_wheel;
  return *this;
}

Shares shares_of(const gpu::Contents& contents, const WheelOffset& wheel_offset) {
  Shares shares;
  Size containers, images;
  for (const auto& [form, arch, offset, stored, unpacked] : contents.parts) {
    const Size size{unpacked, stored, wheel_offset(offset + stored) - wheel_offset(offset)};
    if (!arch.empty()) images += size;
    if (form == Form::container) {
      containers += size;
    } else {
      add_share(shares, {form_name(form), arch, size});
    }
  }
  add_share(shares, {form_name(Form::container), "", left_of(containers, images)});
  const Size whole{contents.bytes, contents.bytes, wheel_offset(contents.bytes)};
  add_share(shares, {"host code and data", "", left_of(whole, total_of(shares))});
  return shares;
}

void add_share(Shares& shares, const Share& share) {
  if (share.size.stored == 0 && share.size.in_wheel == 0) return;
  const auto same = std::ranges::find_if(shares, [&](const Share& each) {
    return each.form == share.form && each.arch == share.arch;
  });
  if (same == shares.end()) return shares.push_back(share);
  same->size += share.size;
}

Size total_of(const Shares& shares) {
  Size total;
  for (const Share& share : shares) total += share.size;
  return total;
}

}  // namespace hawk::inspection
