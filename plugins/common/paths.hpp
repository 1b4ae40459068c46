// Resolves relative paths in the user's flags. They are relative to the project, but tools run in a
// work folder.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The real path behind one of hawk's links. Using it ties the result to that folder.
std::string through_link(const Host& host, const std::string& dir);

/// The link of hawk's that the path starts with, or "".
std::string link_of(const Host& host, const std::string& path);

/// Replaces each @FILE with the words in the file. `project_dir` may be null if there is no @FILE.
Strings expand_response_files(const Host& host, const Strings& flags, const char* project_dir);
/// Resolves the relative paths in the flags against `project_dir`.
Strings anchor_paths(const Host& host, Strings flags, const std::string& project_dir);
/// Prepares flags for a link: expands response files, removes -x, and anchors the paths.
Strings flags_for_link(const Host& host, const Strings& flags, const hawk_join& join);

}  // namespace hawk::plugin
