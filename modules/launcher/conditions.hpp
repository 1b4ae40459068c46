// A condition is something that only some results depend on. So it is kept out of the key, and
// among the facts of those results' records.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::launcher {

/// The name of one condition. Any other is a file's absolute path, which stands for that file's
/// time and size, or else the name of a variable.
inline constexpr const char* terminal_condition = "the terminal";

bool is_condition(const Fact& fact);
/// Makes the record hold only while the condition has the value that it has now.
void add_condition(const SystemView& system, const std::string& name, Record& record);
std::vector<Change> unmet_conditions(const SystemView& system, const Record& record);

}  // namespace hawk::launcher
