#include "hawk/inspect.hpp"

#include <algorithm>
#include <array>

#include "gpu/read/scan.hpp"
#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "util/files.hpp"

namespace hawk {
namespace {

gpu::Contents read_contents(const Source& binary) {
  std::optional<MappedFile> file, member;
  if (!binary.bytes) file.emplace(binary.name, "the binary");
  const gpu::MemberLoader load_member = [&](std::string_view path) {
    return member.emplace(binary.name.parent_path() / path, "the file").bytes();
  };
  try {
    return file ? gpu::scan(file->bytes(), load_member) : gpu::scan(binary.bytes.value_or(""));
  } catch (const Error& error) {
    throw Error(error.kind(),
                "cannot inspect " + quote(binary.name.native()) + ": " + error.what());
  }
}

std::vector<gpu::Device> choose_devices(const Strings& asked, const Strings& targets,
                                        const Context& context) {
  if (asked.empty()) {
    auto devices = gpu::common_devices();
    std::erase_if(devices,
                  [&](const auto& each) { return !contains(targets, gpu::target_of(each.arch)); });
    return devices;
  }
  const auto visible = [&](const Strings& of_targets) {
    Strings archs;
    for (const auto& target : of_targets) {
      for (auto& arch : context.devices(target)) archs.push_back(std::move(arch));
    }
    return archs;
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

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array names = {"native", "jit", "none"};
  return names.at(static_cast<std::size_t>(verdict));
}

Inspection inspect(const Source& binary, const InspectOptions& options, const Context& context) {
  std::optional<gpu::Driver> driver;
  if (!options.driver.empty()) driver.emplace(options.driver);
  auto contents = read_contents(binary);
  Inspection found{contents.format, contents.fatbins.size(), {}, std::move(contents.kernels), {}};

  std::set<gpu::Arch> archs;
  for (const auto& fatbin : contents.fatbins) {
    for (const auto& image : fatbin.images) archs.insert(image.arch);
  }
  Strings targets;
  for (const auto& arch : archs) {
    found.images.push_back(gpu::arch_name(arch));
    add_unique(targets, gpu::target_of(arch));
  }
  for (const auto& [name, arch] : choose_devices(options.on, targets, context)) {
    const auto [verdict, image, reason, add] = gpu::judge(contents.fatbins, arch, driver);
    found.devices.push_back(
        {name, gpu::arch_name(arch), static_cast<Verdict>(verdict), image, reason, add});
  }
  return found;
}

}  // namespace hawk
