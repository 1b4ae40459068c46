#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// How a result differs from a baseline of the same format and size. It names no GPUs.
Agreement measure(const Tensor& result, const Tensor& baseline);

}  // namespace hawk::tensorcore
