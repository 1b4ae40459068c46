// The flags of nvcc and NVRTC that mean what one of hawk's settings means.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::cuda {

void read_nvcc_flags(const Host& host, hawk_flags* flags);
void read_nvrtc_flags(const Host& host, hawk_flags* flags);

}  // namespace hawk::plugin::cuda
