#pragma once

#include "python/native/support.hpp"

namespace hawk::python {

/// Like surroundings(), with a context whose compiles go to `engine` unless that is None. The
/// engine is a function as hawk._executors makes them, and must outlive the context.
Surroundings surroundings_with(nb::handle engine);

}  // namespace hawk::python
