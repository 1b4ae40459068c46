#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "gpu/arch_list.hpp"

namespace hawk::gpu {

/// Stands where a processor would, for code that the runtime compiles for any of them.
inline constexpr std::string_view amd_spirv = "amdgcnspirv";

/// An AMD target ID: a processor, and for each feature on, off or, if unset, any.
struct AmdArch {
  std::string processor;
  std::optional<bool> sramecc{};
  std::optional<bool> xnack{};

  /// Throws a setting error, with a suggestion where there is one.
  static AmdArch parse(std::string_view text);
  std::string name() const;
  /// Whether hawk has heard of the processor.
  bool is_known() const;
  /// False only for "xnack" or "sramecc" on a processor that is known to lack it.
  bool may_have(std::string_view feature) const;
  bool is_generic() const { return processor.ends_with("-generic"); }

  auto operator<=>(const AmdArch&) const = default;
};

/// The processor that has this number in an ELF header. Empty if hawk knows none.
std::string amd_processor(std::uint32_t number);

/// Reads a list that one bundle can hold. Throws a setting error.
std::set<AmdArch> parse_amd_archs(std::string_view text, const DeviceProbe& probe);

}  // namespace hawk::gpu
