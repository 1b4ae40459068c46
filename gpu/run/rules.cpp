#include "gpu/run/rules.hpp"

#include <algorithm>
#include <map>

namespace hawk::gpu {
namespace {

using enum CudaArch::Form;

std::string capability_text(int capability) {
  return std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

bool is_tegra(int capability) {
  return std::ranges::count(std::initializer_list<int>{32, 53, 62, 72, 87, 101, 110}, capability) >
         0;
}

// A shared major version does not promise a shared family, so only the listed chips count.
std::vector<int> family_from(int capability) {
  for (const std::vector<int>& family : {std::vector{100, 103, 107}, {120, 121}}) {
    const auto own = std::ranges::find(family, capability);
    if (own != family.end()) return {own, family.end()};
  }
  return {capability};
}

std::string why_unfit(const CudaArch& image, const CudaArch& device) {
  const auto own = capability_text(image.capability);
  if (image.form == lto) return "must be linked before it can run";
  if (image.capability == device.capability) return {};
  if (image.suffix == 'a') return "runs only on " + own;
  if (image.suffix == 'f') {
    Strings members;
    for (const int member : family_from(image.capability))
      members.push_back(capability_text(member));
    if (contains(members, capability_text(device.capability))) return {};
    return "runs only on " + join(members, ", ");
  }
  if (image.capability > device.capability) return "is for " + own + " and later";
  if (image.form == ptx) return {};
  if (image.major() != device.major())
    return "runs only on " + std::to_string(image.major()) + ".x";
  if (is_tegra(image.capability)) return "is for a Jetson, and is promised to run only on " + own;
  return is_tegra(device.capability) ? "is not promised to run on a Jetson" : "";
}

bool covers(const AmdArch& image, const std::string& processor) {
  static const std::map<std::string, Strings> generics = {
      {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}},
      {"gfx9-4-generic", {"gfx942", "gfx950"}},
      {"gfx10-1-generic", {"gfx1010", "gfx1011", "gfx1012", "gfx1013"}},
      {"gfx10-3-generic",
       {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"}},
      {"gfx11-generic",
       {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"}},
      {"gfx12-generic", {"gfx1200", "gfx1201"}},
  };
  const auto generic = generics.find(image.processor);
  return generic == generics.end() ? image.processor == processor
                                   : contains(generic->second, processor);
}

std::string feature_mismatch(const std::string& feature, std::optional<bool> image,
                             std::optional<bool> device, bool usual) {
  if (!image || *image == device.value_or(usual)) return {};
  return "needs " + feature + (*image ? " on" : " off") + ", and the device " +
         (device ? "has it " : "usually has it ") + (*image ? "off" : "on");
}

std::string why_unfit(const AmdArch& image, const AmdArch& device) {
  if (image.processor == amd_spirv) return {};
  if (!covers(image, device.processor)) return "is for another processor";
  auto why = feature_mismatch("xnack", image.xnack, device.xnack, false);
  return why.empty() ? feature_mismatch("sramecc", image.sramecc, device.sramecc, true) : why;
}

int distance(const CudaArch& image, const CudaArch& device) {
  const int gap = device.capability - image.capability;
  const int generality = image.suffix == 'a' ? 0 : image.suffix == 'f' ? 1 : 2;
  return ((gap < 0 ? 1000 - gap : gap) * 10) + (static_cast<int>(image.form) * 3) + generality;
}

int distance(const AmdArch& image, const AmdArch& device) {
  if (covers(image, device.processor)) return image.is_generic() ? 1 : 0;
  return image.processor == amd_spirv ? 2 : unrelated;
}

}  // namespace

std::string why_unfit(const Arch& image, const Arch& device) {
  if (image.index() != device.index()) return "is another vendor's";
  return std::visit(
      [&]<class Own>(const Own& own) { return why_unfit(own, std::get<Own>(device)); }, image);
}

bool needs_jit(const Arch& image) {
  const auto* nvidia = std::get_if<CudaArch>(&image);
  return nvidia ? nvidia->form == ptx : arch_name(image) == amd_spirv;
}

int distance(const Arch& image, const Arch& device) {
  if (image.index() != device.index()) return unrelated + 1;
  return std::visit([&]<class Own>(const Own& own) { return distance(own, std::get<Own>(device)); },
                    image);
}

}  // namespace hawk::gpu
