#pragma once

#include "hawk/tune.hpp"

namespace hawk::tuning {

/// An overload of hawk::tune that also returns the summary, which the command prints as its result.
Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options, const TuneOptions& tuning, std::string* summary_text);

}  // namespace hawk::tuning
