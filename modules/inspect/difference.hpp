// What has changed between two binaries, wheels or folders.
#pragma once

#include "modules/inspect/survey.hpp"

namespace hawk::inspection {

template <class Value>
struct Versions {
  Value before{}, after{};
};

struct ShareChange {
  std::string form, arch;
  Versions<Size> size;
};

/// Kernels are matched by their signature and arch, and by their file if both versions have it.
/// Where several match, their bytes are added and their highest counts are taken.
struct KernelChange {
  std::string file;
  Versions<gpu::KernelUsage> kernel;
};

struct Difference {
  std::vector<std::pair<std::string, Versions<std::string>>> devices;  ///< With their verdict_word.
  Strings archs_gained, archs_lost;
  std::vector<ShareChange> shares;  ///< The largest change is first.
  /// These have no image in the other version, and are given once each.
  std::vector<const Kernel*> kernels_gained, kernels_lost;
  std::vector<KernelChange> kernels_changed;
};

/// It lists only what differs. The kernels that changed most by `order` come first.
Difference compare(const Survey& before, const Survey& after, std::string_view order);

}  // namespace hawk::inspection
