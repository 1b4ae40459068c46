#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "gpu/arch_list.hpp"

namespace hawk::gpu {

/// This takes the place of a processor's name in code that the runtime compiles for any processor.
inline constexpr std::string_view amd_spirv = "amdgcnspirv";

/// An AMD target ID, which is a processor and its features. An unset feature means "any".
struct AmdArch {
  std::string processor;
  std::optional<bool> sramecc{};
  std::optional<bool> xnack{};

  /// Throws a setting error, with a suggestion where there is one.
  static AmdArch parse(std::string_view text);
  std::string name() const;
  /// Whether hawk has heard of the processor.
  bool is_known() const;
  /// Returns false only for "xnack" or "sramecc" on a processor that is known to lack the feature.
  bool may_have(std::string_view feature) const;
  bool is_generic() const { return processor.ends_with("-generic"); }

  auto operator<=>(const AmdArch&) const = default;
};

/// Returns the processor that has this number in an ELF header, or "" if hawk does not know it.
std::string amd_processor(std::uint32_t number);

/// Parses a list of archs. Throws a setting error if it is invalid or one bundle cannot hold it.
std::set<AmdArch> parse_amd_archs(std::string_view text, const DeviceProbe& probe);

}  // namespace hawk::gpu
