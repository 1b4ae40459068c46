// Ctrl-C, and the progress line.
#pragma once

#include "hawk/context.hpp"

namespace hawk::cli {

/// Hooks that stop a build on SIGINT, SIGTERM or SIGHUP, and show its progress if stderr is a
/// terminal. A second signal ends the program at once.
BuildOptions terminal_hooks();
/// Writes to stderr, in place of the progress line.
void print_above_progress(std::string_view text);
/// Clears the progress line. If a signal came, ends the program by that signal.
void finish_terminal();

}  // namespace hawk::cli
