// Maintenance of the cluster, for the command.
#pragma once

#include "hawk/context.hpp"

namespace hawk::cluster {

/// Lets builds use the workers again, if faults have made them be left alone.
void end_pause(const Context& context);

}  // namespace hawk::cluster
