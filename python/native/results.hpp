// To and from the classes of hawk.results.
#pragma once

#include "hawk/inspect.hpp"
#include "python/native/support.hpp"

namespace hawk::python {

/// `out` is the bundle that it was written to, if any.
nb::object to_python(const Result& result, const std::string& out);
nb::object to_python(const Inspection& inspection);
/// Only what loading needs.
Result result_of(nb::handle result);

}  // namespace hawk::python
