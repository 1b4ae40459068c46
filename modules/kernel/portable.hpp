#pragma once

#include "build/plan.hpp"

namespace hawk {

/// Whether any of the sources, or a header from memory, uses hawk/kernel.hpp.
bool is_portable(const Setup& setup, const std::vector<SourceFile>& sources);

/// Sets a macro, in place of any that the user defined under its name.
void set_define(Setup& setup, const std::string& name, const std::string& value);

}  // namespace hawk
