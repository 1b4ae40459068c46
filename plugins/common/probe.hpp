#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Returns the arch of each visible device, in the driver's order. A helper process asks the
/// driver, so the driver never starts in the caller's process.
Strings probe_nvidia(const Host& host);
/// `compiler` is hipcc's path, or "". The HIP runtime may lie in its installation.
Strings probe_amd(const Host& host, const std::string& compiler);
/// For a visible GPU that the compiler lacks, while it has another.
void warn_of_skipped_gpu(const Host& host, const std::string& arch);

}  // namespace hawk::plugin
