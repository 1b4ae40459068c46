#include "gpu/run/devices.hpp"

#include <algorithm>

#include "gpu/cuda_arch_list.hpp"
#include "gpu/products.hpp"

namespace hawk::gpu {
namespace {

std::optional<Arch> arch_of_device(std::string_view text) {
  const auto name = lower(text);
  try {
    if (name.starts_with("gfx")) {
      const auto arch = AmdArch::parse(name);
      return arch.is_generic() ? std::nullopt : std::optional<Arch>(arch);
    }
    if (name.find_first_of("0123456789") == name.npos ||
        name.find_first_of(" +-=:[") != name.npos) {
      return std::nullopt;
    }
    const auto codes = CudaArchList::parse(name, [] { return Strings(); }).codes;
    // A larger number is a model number, as in GTX 980, and not a compute capability.
    if (!codes.empty() && codes.begin()->image.major() < 20)
      return CudaArch{.capability = codes.begin()->image.capability};
  } catch (const Error&) {
    return std::nullopt;  // The text is not an arch, but it may be a product's name.
  }
  return std::nullopt;
}

std::optional<Arch> find_device(std::string_view name) {
  if (auto arch = arch_of_device(name)) return arch;
  return arch_of_device(arch_of_product(name));
}

[[noreturn]] void refuse_device(std::string_view name) {
  const auto text = lower(name);
  if (text == amd_spirv) refuse_arch(name, "is code for any AMD GPU; name one of them");
  // If the name looks like an arch, let the arch parser throw its more specific error.
  if (text.starts_with("gfx") && AmdArch::parse(name).is_generic()) {
    refuse_arch(name, "stands for several processors; name one of them");
  }
  if (text.starts_with("sm") || (text.find_first_not_of("0123456789.af") == std::string::npos &&
                                 !(is_digits(text) && text.size() > 2))) {
    CudaArchList::parse(name, {});
  }
  const auto key = product_key(name);
  std::string hint;
  std::size_t fewest_edits = (key.size() / 3) + 1;
  for (const auto& row : products()) {
    for (const auto& product : split(row.names, ",")) {
      const auto other = product_key(product);
      const auto edits = is_digits(key) && other.ends_with(key) ? 0 : edit_distance(key, other);
      if (edits >= fewest_edits) continue;
      fewest_edits = edits;
      hint =
          " The nearest is " + quote(trim(product)) + ", which is " + std::string(row.arch) + ".";
    }
  }
  refuse_arch(name,
              "is no GPU that hawk knows by name; give its arch, such as sm_90 or gfx942." + hint);
}

}  // namespace

Strings split_devices(std::string_view text) {
  const auto is_device = [](const std::string& item) {
    return lower(item) == "native" || find_device(item);
  };
  Strings items;
  for (const auto& piece : split(text, ",;\r\n")) {
    const std::string item(trim(piece));
    // Spaces are part of product names, and also separate archs.
    const auto words = is_device(item) ? Strings{item} : split(item, " \t");
    if (!std::ranges::all_of(words, is_device)) refuse_device(item);
    for (const auto& word : words) add_unique(items, word);
  }
  return items;
}

std::vector<Device> resolve_devices(const Strings& items, const DeviceProbe& probe) {
  Strings names;
  for (const auto& list : items) {
    for (const auto& item : split_devices(list)) {
      const auto found = lower(item) == "native" ? probe() : Strings{item};
      if (found.empty()) refuse_arch(item, "needs a visible GPU, and there is none; name one");
      for (const auto& name : found) add_unique(names, name);
    }
  }
  std::vector<Device> devices;
  for (const auto& name : names) {
    const auto arch = find_device(name);
    if (!arch) refuse_device(name);
    devices.push_back({name, *arch});
  }
  return devices;
}

std::vector<Device> common_devices() {
  Strings names;
  for (const auto& row : products()) {
    if (row.is_common) names.push_back(split(row.names, ",").front());
  }
  return resolve_devices(names, {});
}

}  // namespace hawk::gpu
