// Lets a plugin compile a unit of a build in the steps that it has for its compiler's command line.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::launcher {

std::unique_ptr<CompileHelper> help_with_steps(const Compile& compile);

}  // namespace hawk::launcher
