// The way from a command line to its entry, with no plugin loaded and no file read.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::launcher {

/// What it takes to write a command's outputs again.
struct Replay {
  Record entry;  ///< It has no inputs.
  Roots movable;
};

/// Returns what the command had, if nothing that led to it has changed.
std::optional<Replay> take_shortcut(Session& session, const Strings& argv);
/// It is stored when the session ends.
void leave_shortcut(Session& session, const Strings& argv, const Evidence& evidence,
                    const std::string& entry_key, const Roots& movable);

}  // namespace hawk::launcher
