#include "modules/inspect/coverage.hpp"

#include <algorithm>

#include "hawk/inspect.hpp"

namespace hawk::inspection {
namespace {

bool has_code_for(const File& file, const gpu::Arch& device) {
  return std::ranges::any_of(file.contents.fatbins, [&](const gpu::Fatbin& fatbin) {
    return std::ranges::any_of(fatbin.images, [&](const gpu::Image& image) {
      return image.arch.index() == device.index();
    });
  });
}

gpu::Judgement combined(const std::vector<std::pair<const File*, gpu::Judgement>>& by_file,
                        bool names_file) {
  const auto& [file, worst] = *std::ranges::max_element(by_file, {}, [](const auto& each) {
    return std::pair(each.second.verdict,
                     !std::ranges::all_of(each.second.missing, &gpu::Fatbin::is_excepted));
  });
  gpu::Judgement whole{worst.verdict, worst.image, worst.reason, worst.add};
  for (const auto& [its_file, each] : by_file) {
    for (std::size_t i = 0; i < whole.counts.size(); ++i) whole.counts.at(i) += each.counts.at(i);
    whole.missing.insert(whole.missing.end(), each.missing.begin(), each.missing.end());
    whole.used.insert(each.used.begin(), each.used.end());
  }
  const auto is_alike = [&](const auto& each) { return each.second.reason == whole.reason; };
  if (names_file && whole.verdict != gpu::Judgement::native &&
      !std::ranges::all_of(by_file, is_alike)) {
    whole.reason = file->name + ": " + whole.reason;
  }
  return whole;
}

}  // namespace

const gpu::Judgement* DeviceCoverage::of(const File& file) const {
  const auto found = std::ranges::find(by_file, &file, [](const auto& each) { return each.first; });
  return found == by_file.end() ? nullptr : &found->second;
}

std::vector<gpu::Device> choose_devices(const Strings& asked, const std::set<gpu::Arch>& archs,
                                        const Context& context) {
  Strings targets;
  for (const auto& arch : archs) add_unique(targets, gpu::target_of(arch));
  if (asked.empty()) {
    auto devices = gpu::common_devices();
    std::erase_if(devices,
                  [&](const auto& each) { return !contains(targets, gpu::target_of(each.arch)); });
    return devices;
  }
  const auto visible = [&](const Strings& of_targets) {
    Strings seen;
    for (const auto& target : of_targets) {
      for (auto& arch : context.devices(target)) seen.push_back(std::move(arch));
    }
    return seen;
  };
  auto devices = gpu::resolve_devices(asked, [&] {
    // Another vendor's GPU, such as one that only drives a display, counts only if no GPU of the
    // binary's vendors is visible.
    const auto own = visible(targets);
    return own.empty() ? visible({"cuda", "hip"}) : own;
  });
  if (devices.empty()) throw Error(ErrorKind::setting, "the list of devices names none");
  return devices;
}

DeviceCoverage cover(const Inventory& inventory, const gpu::Device& device,
                     const std::optional<gpu::Driver>& driver) {
  DeviceCoverage coverage{device, {}, {}};
  for (const File& file : inventory.files) {
    if (!has_code_for(file, device.arch)) continue;
    coverage.by_file.emplace_back(&file, gpu::judge(file.contents.fatbins, device.arch, driver));
  }
  coverage.whole = coverage.by_file.empty()
                       ? gpu::judge({}, device.arch, driver)
                       : combined(coverage.by_file, !inventory.is_one_binary());
  return coverage;
}

std::string verdict_word(const gpu::Judgement& judgement) {
  using enum gpu::Judgement::Verdict;
  if (judgement.verdict != none)
    return std::string(to_string(static_cast<Verdict>(judgement.verdict)));
  if (!judgement.missing.empty() && judgement.passes()) return "excepted";
  return judgement.counts[native] + judgement.counts[jit] > 0 ? "partial" : "none";
}

std::string fatbin_name(const File& file, const gpu::Fatbin& fatbin) {
  return file.name + "#" + std::to_string(&fatbin - file.contents.fatbins.data() + 1);
}

}  // namespace hawk::inspection
