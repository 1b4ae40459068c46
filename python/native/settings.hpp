#pragma once

#include "python/native/support.hpp"
#include "settings/scopes.hpp"

namespace hawk::python {

/// From a list of _native.Scope.
Scopes scopes_of(nb::handle scopes);

}  // namespace hawk::python
