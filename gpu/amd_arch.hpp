#pragma once

#include <compare>
#include <optional>
#include <set>
#include <string>

#include "gpu/arch_list.hpp"

namespace hawk::gpu {

/// An AMD target ID: a processor, and for each feature on, off or, if unset, any.
struct AmdArch {
  std::string processor;
  std::optional<bool> sramecc{};
  std::optional<bool> xnack{};

  /// Throws a setting error, with a suggestion where there is one.
  static AmdArch parse(std::string_view text);
  std::string name() const;
  bool is_generic() const { return processor.ends_with("-generic"); }

  auto operator<=>(const AmdArch&) const = default;
};

/// Reads a list that one bundle can hold. Throws a setting error.
std::set<AmdArch> parse_amd_archs(std::string_view text, const DeviceProbe& probe);

}  // namespace hawk::gpu
