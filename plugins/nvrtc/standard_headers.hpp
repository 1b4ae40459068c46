// NVRTC has no standard library. For a source that fails for want of a basic header, these hand
// over to libcu++.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvrtc {

bool is_standard_header(std::string_view name);
/// Returns the folder that holds them.
std::string write_standard_headers(const Host& host);

}  // namespace hawk::plugin::nvrtc
