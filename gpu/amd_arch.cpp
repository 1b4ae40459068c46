#include "gpu/amd_arch.hpp"

#include <algorithm>
#include <array>

#include "gpu/products.hpp"

namespace hawk::gpu {
namespace {

// The processors are listed in the order of their numbers in an ELF header.
constexpr std::uint32_t first_processor = 0x20;
// clang-format off
constexpr auto processors = std::to_array<std::string_view>({
    "600", "601", "700", "701", "702", "703", "704", "",  // 0x20
    "801", "802", "803", "810", "900", "902", "904", "906",  // 0x28
    "908", "909", "90c", "1010", "1011", "1012", "1030", "1031",  // 0x30
    "1032", "1033", "602", "705", "805", "1035", "1034", "90a",  // 0x38
    "940", "1100", "1013", "1150", "1103", "1036", "1101", "1102",  // 0x40
    "1200", "1250", "1151", "941", "942", "", "1201", "950",  // 0x48
    "", "9-generic", "10-1-generic", "10-3-generic", "11-generic", "1152", "", "",  // 0x50
    "1153", "12-generic", "", "", "", "", "", "9-4-generic",  // 0x58
});
// clang-format on

// Whether there is such a processor is for the compiler to say.
bool is_processor(std::string_view name) {
  if (name == amd_spirv) return true;
  return name.starts_with("gfx") && name.size() >= 6 && name.size() <= 32 &&
         is_digits(name.substr(3, 1)) && !name.ends_with('-') && !holds(name, "xnack") &&
         !holds(name, "sramecc") &&
         name.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos;
}

std::string suggestion(const std::string& name) {
  if (auto hint = hint_for_product(name); !hint.empty()) return hint;
  std::string squeezed = name;
  std::erase_if(squeezed, [](char c) { return c == '_' || c == '-' || c == '.'; });
  const bool is_nvidia = name.starts_with("sm_") || name.starts_with("compute_");
  if (is_nvidia) return "; it is NVIDIA's, and belongs to the target cuda";
  if (std::ranges::count(name, '.') == 2 && is_digits(squeezed)) {
    return "; it looks like a value of HSA_OVERRIDE_GFX_VERSION. Did you mean " +
           quote("gfx" + squeezed) + "?";
  }
  for (const auto& meant : {squeezed, "gfx" + name, replace_all(name, "_", "-")}) {
    if (is_processor(meant)) return "; did you mean " + quote(meant) + "?";
  }
  return "; write archs such as gfx942 or gfx90a:xnack-";
}

void check_no_mix(const AmdArch& a, const AmdArch& b) {
  if (a.processor == b.processor && (a.xnack.has_value() != b.xnack.has_value() ||
                                     a.sramecc.has_value() != b.sramecc.has_value())) {
    refuse_arch(a.name(), "cannot stand beside " + quote(b.name()) +
                              ": give a feature for all of a processor's archs, or for none");
  }
}

}  // namespace

AmdArch AmdArch::parse(std::string_view text) {
  const auto parts = split(lower(text), ":");
  if (parts.empty() || !is_processor(parts.front())) {
    refuse_arch(text, "is not an AMD arch" + suggestion(parts.empty() ? "" : parts.front()));
  }
  AmdArch arch{parts.front()};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const char sign = parts[i].back();
    const auto feature = parts[i].substr(0, parts[i].size() - 1);
    if ((sign != '+' && sign != '-') || (feature != "xnack" && feature != "sramecc")) {
      refuse_arch(text, "has an unknown feature; there are xnack+, xnack-, sramecc+ and sramecc-");
    }
    auto& setting = feature == "xnack" ? arch.xnack : arch.sramecc;
    if (setting) refuse_arch(text, "gives " + feature + " twice");
    if (!arch.may_have(feature)) {
      refuse_arch(text, "does not exist: " + arch.processor + " has no " + feature);
    }
    setting = sign == '+';
  }
  return arch;
}

std::string amd_processor(std::uint32_t number) {
  const auto index = number - first_processor;
  if (index >= processors.size() || processors.at(index).empty()) return {};
  return "gfx" + std::string(processors.at(index));
}

bool AmdArch::is_known() const {
  return std::ranges::count(processors, std::string_view(processor).substr(3)) > 0;
}

bool AmdArch::may_have(std::string_view feature) const {
  if (!is_known()) return processor != amd_spirv;
  const Strings only_xnack = {"gfx801",  "gfx810",       "gfx900",         "gfx902",  "gfx904",
                              "gfx909",  "gfx90c",       "gfx1010",        "gfx1011", "gfx1012",
                              "gfx1013", "gfx9-generic", "gfx10-1-generic"};
  if (contains(only_xnack, processor)) return feature == "xnack";
  const Strings with_none = {"gfx6",   "gfx7",   "gfx8",   "gfx103", "gfx10-3-",
                             "gfx110", "gfx115", "gfx11-", "gfx120", "gfx12-g"};
  return std::ranges::none_of(with_none,
                              [&](const auto& start) { return processor.starts_with(start); });
}

std::string AmdArch::name() const {
  std::string text = processor;
  if (sramecc) text += *sramecc ? ":sramecc+" : ":sramecc-";
  if (xnack) text += *xnack ? ":xnack+" : ":xnack-";
  return text;
}

std::set<AmdArch> parse_amd_archs(std::string_view text, const DeviceProbe& probe) {
  std::set<AmdArch> archs;
  for (auto item : split_arch_list(text)) {
    for (const std::string_view flag : {"--offload-arch=", "--amdgpu-target="}) {
      if (item.starts_with(flag)) item.erase(0, flag.size());
    }
    if (!is_native(lower(item))) {
      archs.insert(AmdArch::parse(item));
      continue;
    }
    const auto native = resolve_native(lower(item), probe);
    if (!native.suffix.empty()) refuse_arch(item, "is neither native nor native:INDEX");
    for (const auto& device : native.devices) archs.insert(AmdArch::parse(device));
  }
  const AmdArch* previous = nullptr;
  for (const auto& arch : archs) {
    if (previous) check_no_mix(*previous, arch);
    previous = &arch;
  }
  return archs;
}

}  // namespace hawk::gpu
