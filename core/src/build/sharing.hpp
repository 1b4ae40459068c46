// A step's records in the second tier.
#pragma once

#include "build/step.hpp"

namespace hawk {

/// The step's name there.
std::string shared_name(const Step& step);
/// Gives a result to each step for which the tier has one whose inputs hold on this machine.
void fetch_shared(Tier& tier, const std::vector<Step*>& steps, FileView& files);
/// Offers the step's result to other machines.
void share(Tier& tier, const Step& step, Record record);

}  // namespace hawk
