#pragma once

#include "plugins/launch/launch.hpp"

namespace hawk::plugin::hipcc {

/// Runs the steps that the driver's -### shows. Each pass of clang is cached by its text.
int run_steps(const Launch& launch);

}  // namespace hawk::plugin::hipcc
