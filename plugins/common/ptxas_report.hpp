// What `ptxas -v` prints.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::cuda {

/// Fills in the registers, shared memory and spill stores of the kernels that the log reports on.
/// Relocatable code gets none, since the device link can raise them.
void read_ptxas_report(const std::string& log, const Strings& user_flags,
                       std::vector<Kernel>& kernels);
/// The log without that report, unless the user's own flags asked for it.
std::string without_ptxas_report(const std::string& log, const Strings& user_flags);

}  // namespace hawk::plugin::cuda
