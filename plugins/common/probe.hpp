#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The arch of each visible device, in the driver's order. A helper process asks the driver, which
/// therefore never starts in the caller's.
Strings probe_nvidia(const Host& host);
Strings probe_amd(const Host& host);

}  // namespace hawk::plugin
