#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Returns the arch of each visible device, in the driver's order. A helper process asks the
/// driver, so the driver never starts in the caller's process.
Strings probe_nvidia(const Host& host);
Strings probe_amd(const Host& host);

}  // namespace hawk::plugin
