#include "gpu/run/driver.hpp"

#include <algorithm>
#include <array>

namespace hawk::gpu {
namespace {

// Versions are major * 10 + minor.
struct Release {
  int driver, cuda, ptx;
};

constexpr auto releases = std::to_array<Release>({
    {410, 100, 63}, {418, 101, 64}, {440, 102, 65}, {450, 110, 70}, {455, 111, 71}, {460, 112, 72},
    {465, 113, 73}, {470, 114, 74}, {495, 115, 75}, {510, 116, 76}, {515, 117, 77}, {520, 118, 78},
    {525, 120, 80}, {530, 121, 81}, {535, 122, 82}, {545, 123, 83}, {550, 124, 84}, {555, 125, 85},
    {560, 126, 85}, {565, 127, 86}, {570, 128, 87}, {575, 129, 88}, {580, 130, 90}, {590, 131, 91},
    {595, 132, 92}, {610, 133, 93}, {615, 134, 94},
});
// This represents any driver that is newer than those in the table.
constexpr Release later = {releases.back().driver + 1, releases.back().cuda + 1, 0};

// The PTX version that first had each GPU.
constexpr auto first_ptx = std::to_array<std::pair<int, int>>({
    {80, 70},
    {86, 71},
    {87, 74},
    {88, 90},
    {89, 78},
    {90, 78},
    {100, 86},
    {101, 86},
    {103, 88},
    {107, 94},
    {110, 90},
    {120, 87},
    {121, 88},
});

const Release& first_release(int version, int Release::* field) {
  const auto* found = std::ranges::lower_bound(releases, version, {}, field);
  return found == releases.end() ? later : *found;
}

// Machine code runs on any driver of its toolkit's major version.
int driver_for_machine_code(int cuda_version) {
  return first_release(cuda_version / 10 * 10, &Release::cuda).driver;
}

std::string dotted(int version) {
  return std::to_string(version / 10) + "." + std::to_string(version % 10);
}

}  // namespace

Driver::Driver(std::string_view version) {
  auto text = lower(trim(version));
  text.erase(0, text.starts_with("cuda") ? 4 : text.starts_with('r') ? 1 : 0);
  const auto parts = split(trim(text), ".");
  const auto is_number = [](const auto& part) { return is_digits(part) && part.size() < 5; };
  if (!parts.empty() && std::ranges::all_of(parts, is_number)) {
    const int major = std::stoi(parts[0]), minor = parts.size() > 1 ? std::stoi(parts[1]) : 0;
    if (major >= 10 && major < 100 && minor < 10) {
      release_ = first_release((major * 10) + minor, &Release::cuda).driver;
    } else if (major >= releases.front().driver && major < 1000) {
      release_ = major;
    }
  }
  if (release_ == 0) {
    refuse_arch(version,
                "is not the version of an NVIDIA driver from 410 on; write it as nvidia-smi "
                "does, such as 535.104.05, or give its CUDA version, such as 12.2");
  }
}

std::string Driver::shortfall(int needed) const {
  if (release_ >= needed) return {};
  return (needed == later.driver ? " needs a driver after " + std::to_string(needed - 1)
                                 : " needs driver " + std::to_string(needed) + " or later") +
         ", not " + std::to_string(release_);
}

std::string Driver::too_old_for(const CudaArch& device) const {
  const auto* found = std::ranges::find(first_ptx, device.capability, &std::pair<int, int>::first);
  if (found == first_ptx.end()) return {};
  const auto why = shortfall(first_release(found->second, &Release::ptx).driver);
  return why.empty() ? why : "the GPU itself" + why;
}

std::string Driver::too_old_for(const Image& image) const {
  const bool is_ptx = image.ptx_version != 0;
  const auto why = shortfall(is_ptx ? first_release(image.ptx_version, &Release::ptx).driver
                                    : driver_for_machine_code(image.cuda_version));
  if (why.empty()) return {};
  return arch_name(image.arch) +
         (is_ptx ? " is PTX " + dotted(image.ptx_version)
                 : " is from CUDA " + std::to_string(image.cuda_version / 10)) +
         ", which" + why;
}

bool Driver::takes_machine_code_beside(const Image& image) const {
  const int cuda =
      std::max(image.cuda_version, first_release(image.ptx_version, &Release::ptx).cuda);
  return release_ >= driver_for_machine_code(cuda);
}

std::string Driver::toolkit() const {
  return "CUDA " +
         dotted(
             std::prev(std::ranges::upper_bound(releases, release_, {}, &Release::driver))->cuda);
}

}  // namespace hawk::gpu
