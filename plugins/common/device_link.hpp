// Whether device code is compiled as relocatable, and then linked.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The values of `<target>.device_link`.
enum class DeviceLink { off, on, lto };

inline constexpr const char* device_link_choices[] = {"off", "on", "lto", nullptr};

/// Beside sources with the plugin's own extension, others are host code. By themselves, they were
/// meant for the device.
bool is_device_source(const hawk_request& request, std::size_t index, std::string_view extension);

/// What the setting says. If it is unset, code is linked when there is anything to link it with,
/// and otherwise `if_alone` decides. Unless the answer is `off`, the plan gets a link.
DeviceLink plan_device_link(const Host& host, const hawk_request& request,
                            const std::string& setting, std::string_view extension, bool if_alone);

/// Whether one of the names has this ending.
bool any_ends_with(const Strings& names, std::string_view ending);

}  // namespace hawk::plugin
