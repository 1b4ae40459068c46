#include "hawk/inspect.hpp"

#include <array>

#include "modules/inspect/coverage.hpp"

namespace hawk {

std::string_view to_string(Verdict verdict) {
  constexpr std::array names = {"native", "jit", "none"};
  return names.at(static_cast<std::size_t>(verdict));
}

Inspection inspect(const Source& binary, const InspectOptions& options, const Context& context) {
  std::optional<gpu::Driver> driver;
  if (!options.driver.empty()) driver.emplace(options.driver);
  const auto inventory = inspection::take_inventory({&binary, 1});
  const auto archs = inventory.archs();
  Inspection found{inventory.format(), inventory.fatbins(), inspection::arch_names(archs), {}, {}};
  for (const auto& file : inventory.files) {
    found.kernels.insert(found.kernels.end(), file.contents.kernels.begin(),
                         file.contents.kernels.end());
  }
  for (const auto& device : inspection::choose_devices(options.on, archs, context)) {
    const auto whole = inspection::cover(inventory, device, driver).whole;
    found.devices.push_back({device.name, gpu::arch_name(device.arch),
                             static_cast<Verdict>(whole.verdict), whole.image, whole.reason,
                             whole.add});
  }
  return found;
}

}  // namespace hawk
