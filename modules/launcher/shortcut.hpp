// The way from a command line to its entry, with no plugin loaded and no file read.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::launcher {

/// Returns the entry that the command had, if nothing that led to it has changed. It has no inputs.
std::optional<Record> take_shortcut(Session& session, const Strings& argv);
/// It is stored when the session ends.
void leave_shortcut(Session& session, const Strings& argv, const Evidence& evidence,
                    const std::string& entry_key);

}  // namespace hawk::launcher
