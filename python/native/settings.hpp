#pragma once

#include "modules/frontend/frontend.hpp"
#include "python/native/support.hpp"

namespace hawk::python {

/// Converts a Python list of _native.Scope objects.
frontend::Scopes scopes_of(nb::handle scopes);

}  // namespace hawk::python
