// Where the files of an inventory run.
#pragma once

#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "modules/inspect/inventory.hpp"

namespace hawk::inspection {

struct DeviceCoverage {
  gpu::Device device;
  gpu::Judgement whole;  ///< The worst verdict, with the counts and fatbins of all files.
  /// For each file that has code for the device's vendor.
  std::vector<std::pair<const File*, gpu::Judgement>> by_file;

  const gpu::Judgement* of(const File& file) const;
};

/// Returns the devices that `asked` names or, if it is empty, the common ones for these archs.
std::vector<gpu::Device> choose_devices(const Strings& asked, const std::set<gpu::Arch>& archs,
                                        const Context& context);
DeviceCoverage cover(const Inventory& inventory, const gpu::Device& device,
                     const std::optional<gpu::Driver>& driver);

/// The verdict for people. It is "partial" if only some fatbins lack an image, and "excepted" if
/// all of those are.
std::string verdict_word(const gpu::Judgement& judgement);
/// Returns a name such as libx.so#12, which an exception can use.
std::string fatbin_name(const File& file, const gpu::Fatbin& fatbin);

}  // namespace hawk::inspection
