#include "gpu/cuda_arch.hpp"

#include <array>

#include "gpu/arch_list.hpp"

namespace hawk::gpu {
namespace {

using enum CudaArch::Form;

constexpr std::array<std::string_view, 3> prefixes = {"sm_", "compute_", "lto_"};

}  // namespace

std::optional<CudaArch> CudaArch::from_number(std::string_view text, bool dotted) {
  CudaArch arch;
  if (text.ends_with('a') || text.ends_with('f')) arch.suffix = text.back();
  std::string digits(text.substr(0, text.size() - (arch.suffix ? 1 : 0)));
  if (dotted && (digits.size() < 3 || digits[digits.size() - 2] != '.')) return std::nullopt;
  if (dotted) digits.erase(digits.size() - 2, 1);
  if (!is_digits(digits) || digits.size() < 2 || digits.size() > 3 || digits[0] == '0') {
    return std::nullopt;
  }
  arch.capability = std::stoi(digits);
  return arch;
}

std::optional<CudaArch> CudaArch::from_name(std::string_view name) {
  for (const auto each : {machine_code, ptx, lto}) {
    const auto prefix = prefixes.at(static_cast<std::size_t>(each));
    if (!name.starts_with(prefix)) continue;
    const auto arch = from_number(name.substr(prefix.size()), false);
    return arch ? std::optional(arch->as(each)) : std::nullopt;
  }
  return std::nullopt;
}

std::string CudaArch::name() const {
  std::string text(prefixes.at(static_cast<std::size_t>(form)));
  return text.append(std::to_string(capability)).append(suffix ? 1 : 0, suffix);
}

CudaCode CudaCode::from_name(std::string_view name) {
  const auto parts = split(name, "()");
  const auto arch = [](const auto& part) { return CudaArch::from_name(part).value_or(CudaArch{}); };
  return {arch(parts.at(0)), arch(parts.back()).as(ptx)};
}

std::string CudaCode::name() const {
  return image.name() + (has_own_source() ? "" : "(" + source.name() + ")");
}

}  // namespace hawk::gpu
