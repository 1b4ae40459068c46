// What the parts of hawk sim share.
#pragma once

#include "cli/commands.hpp"
#include "hawk/tensorcore.hpp"

namespace hawk::cli {

/// Returns the profile that `--gpu` names, or else the one that the settings name.
tensorcore::Profile chosen_profile(const Invocation& invocation);
/// Describes a mode, as in "bf16 to fp32 by wgmma".
std::string mode_text(const tensorcore::Mode& mode);
Json mode_json(const tensorcore::Mode& mode);
Json profile_json(const tensorcore::Profile& profile);

void run_sim_characterize(const Invocation& invocation, Report& report);
void run_sim_verify(const Invocation& invocation, Report& report);

}  // namespace hawk::cli
