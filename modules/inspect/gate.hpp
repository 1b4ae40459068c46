// Holds a binary that anybody built to the checks that a build has.
#pragma once

#include "hawk/ext.hpp"
#include "modules/inspect/survey.hpp"

namespace hawk::inspection {

/// Adds to the survey's problems and warnings. The question names the devices in `asked`, and
/// must_run_on those in `set`.
void apply_gate(const ResolvedSettings& settings, const Strings& asked, const Strings& set,
                Survey& survey);

}  // namespace hawk::inspection
