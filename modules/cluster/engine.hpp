#pragma once

#include "hawk/context.hpp"

namespace hawk::cluster {

/// Has `hawk worker JOB RESULT` run somewhere on a file with these bytes, and returns the result's.
/// Once `is_unwanted` says so, it cancels that and returns anything. It is called from many threads
/// at once, and throws std::runtime_error if it fails.
using Engine =
    std::function<std::string(std::string_view job, const std::function<bool()>& is_unwanted)>;

/// The context's compiles go to this engine from now on, whatever `cluster.command` says.
void set_engine(const Context& context, Engine engine);

}  // namespace hawk::cluster
