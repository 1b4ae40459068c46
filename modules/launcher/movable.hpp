// When a command's result serves in other folders than those that it ran in.
//
// JIT libraries write each source into a new folder, and each rank may have its own. Such folders
// are left out of the key. A result that may depend on a folder's path pins it, and then holds only
// while the folder is that one.
#pragma once

#include "modules/launcher/command.hpp"

namespace hawk::launcher {

/// The folders that are out of the key although the command line names them.
Roots named_roots(const WrappedCommand& command);
void pin(const Root& root, Record& record);

/// Pins each folder whose files the tools may have reached by a path that does not move with it.
/// Removes the looks at the folders around them.
void pin_by_accesses(const WrappedCommand& command, FileAccesses& seen, Record& record);
/// Pins each folder whose path is in a source or an output. Unless the plugin has found the
/// preprocessed text free of them, that goes for all that the command line names.
void pin_by_content(const WrappedCommand& command, bool is_text_free, Record& record);

}  // namespace hawk::launcher
