// Converts to and from the classes of hawk.results.
#pragma once

#include "python/native/support.hpp"

namespace hawk::python {

/// `out` is the bundle that the result was written to, or "" if there is none.
nb::object to_python(const Result& result, const std::string& out);
/// Converts a Python result back, with only the fields that loading needs.
Result result_of(nb::handle result);

}  // namespace hawk::python
