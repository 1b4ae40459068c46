#pragma once

#include "build/session.hpp"

namespace hawk::cli {

/// Writes the rule, for Make and Ninja, that `outputs` are made from the dependencies. Throws an
/// input error.
void write_depfile(const std::string& file, const Strings& outputs,
                   const Dependencies& dependencies);

}  // namespace hawk::cli
