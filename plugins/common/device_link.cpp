#include "plugins/common/device_link.hpp"

#include <algorithm>

namespace hawk::plugin {

bool any_ends_with(const Strings& names, std::string_view ending) {
  return std::ranges::any_of(names, [&](const auto& name) { return name.ends_with(ending); });
}

bool is_device_source(const hawk_request& request, std::size_t index, std::string_view extension) {
  return std::string_view(request.sources[index]).ends_with(extension) ||
         !any_ends_with(to_strings(request.sources), extension);
}

DeviceLink plan_device_link(const Host& host, const hawk_request& request,
                            const std::string& setting, std::string_view extension, bool if_alone) {
  std::size_t parts = 0;
  for (std::size_t i = 0; request.sources[i]; ++i) parts += is_device_source(request, i, extension);
  const bool has_several = parts > 1 || request.prebuilt[0];
  const auto named = host.text(setting);
  if (named == "off" || (named.empty() && !has_several && !if_alone)) return DeviceLink::off;
  host.add_link();
  return named == "lto" ? DeviceLink::lto : DeviceLink::on;
}

}  // namespace hawk::plugin
