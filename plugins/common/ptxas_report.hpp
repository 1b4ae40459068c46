// What `ptxas -v` prints.
#pragma once

#include "gpu/linked_cubin.hpp"
#include "plugins/common/host.hpp"

namespace hawk::plugin::cuda {

/// Whether the flags themselves ask for relocatable code.
bool is_relocatable(const Strings& flags);

/// Fills in the registers, shared memory and spill stores of the kernels that the log reports on.
/// It does nothing for relocatable code, since the device link can raise those numbers.
void read_ptxas_report(const std::string& log, const Strings& user_flags,
                       std::vector<Kernel>& kernels);
/// Adds each function's spill stores. If a function is reported twice, the larger number is kept.
void read_spills(const std::string& log, gpu::Spills& spills);
/// The part of the log that `read_spills` needs, which is the same on every run.
std::string spill_report(const std::string& log);
/// Returns the log without ptxas's report, unless the user's own flags asked for the report.
std::string without_ptxas_report(const std::string& log, const Strings& user_flags);

}  // namespace hawk::plugin::cuda
