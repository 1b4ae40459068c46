// Relative paths in the user's flags. They are meant from the project, and tools run elsewhere.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The real path behind one of hawk's links. Using it ties the result to that folder.
std::string through_link(const Host& host, const std::string& dir);

/// The flags with each @FILE replaced by its words. `project_dir` may be null if there are none.
Strings expand_response_files(const Host& host, const Strings& flags, const char* project_dir);
/// The flags with their relative paths taken from `project_dir`.
Strings anchor_paths(const Host& host, Strings flags, const std::string& project_dir);
/// Both of those, for a link: without -x.
Strings flags_for_link(const Host& host, const Strings& flags, const hawk_join& join);

}  // namespace hawk::plugin
