#pragma once

#include "hawk/tune.hpp"

namespace hawk::tuning {

/// hawk::tune, for the command, which prints the summary as its result and so gets it here.
Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options, std::string* summary_text);

}  // namespace hawk::tuning
