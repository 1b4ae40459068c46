// GPUs by product name or arch.
#pragma once

#include "gpu/run/image.hpp"

namespace hawk::gpu {

/// A GPU.
struct Device {
  std::string name;  ///< This is spelled as the user wrote it.
  Arch arch;
};

/// Splits a list of devices, and leaves `native` unresolved. Throws a setting error if an item
/// names no device.
Strings split_devices(std::string_view text);
/// The devices that the items name, without repeats. `probe` gives the visible devices' archs.
std::vector<Device> resolve_devices(const Strings& items, const DeviceProbe& probe);
/// One well-known product for each arch that is in wide use.
std::vector<Device> common_devices();

}  // namespace hawk::gpu
