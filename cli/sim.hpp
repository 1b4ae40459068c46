// What the parts of hawk sim share.
#pragma once

#include "cli/commands.hpp"
#include "hawk/tensorcore.hpp"

namespace hawk::cli {

/// The profile of `--gpu`, or else of the setting.
tensorcore::Profile chosen_profile(const Invocation& invocation);
/// Such as "bf16 to fp32 by wgmma".
std::string mode_text(const tensorcore::Mode& mode);
Json mode_json(const tensorcore::Mode& mode);
Json profile_json(const tensorcore::Profile& profile);

void run_sim_characterize(const Invocation& invocation, Report& report);
void run_sim_verify(const Invocation& invocation, Report& report);

}  // namespace hawk::cli
