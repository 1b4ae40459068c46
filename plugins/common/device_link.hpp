// Whether device code is compiled as relocatable, and then linked.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The values of `<target>.device_link`.
enum class DeviceLink { off, on, lto };

inline constexpr const char* device_link_choices[] = {"off", "on", "lto", nullptr};

/// Whether a source is device code. If any source has the plugin's `extension`, only such sources
/// are. If none has it, all of them are.
bool is_device_source(const hawk_request& request, std::size_t index, std::string_view extension);

/// Returns the mode that `setting` asks for. If it is unset, linking is on when there are several
/// device sources or a prebuilt input, and otherwise `if_alone` decides. Adds a link to the plan
/// unless the mode is `off`.
DeviceLink plan_device_link(const Host& host, const hawk_request& request,
                            const std::string& setting, std::string_view extension, bool if_alone);

/// Whether one of the names has this ending.
bool any_ends_with(const Strings& names, std::string_view ending);

}  // namespace hawk::plugin
