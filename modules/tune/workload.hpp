// What the tuner and hawk::Jit must know of a workload.
#pragma once

#include "hawk/tune.hpp"
#include "settings/resolve.hpp"

namespace hawk::tuning {

/// The arrays' dtypes and shapes, and with `with_integers` the integers among the values.
std::string shapes_of(std::span<const Argument> arguments, bool with_integers = false);
/// Whether other shapes can need another binary.
bool depends_on_shapes(const ResolvedSettings& settings);
/// The kernel of this name, or without one the only kernel.
Function function_in(Result result, const std::string& kernel);

}  // namespace hawk::tuning
