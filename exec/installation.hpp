// Where hawk's own files are.
#pragma once

#include <string>

namespace hawk::inline exec {

/// The program or library that this code is linked into.
const std::string& own_file();
/// The folder of hawk's plugins and helpers, which is found even after the tree has moved.
const std::string& home();
/// The command hawk, which a library does not have as its own file.
std::string command_path();
/// The library that is preloaded into tools.
const std::string& watcher_path();

}  // namespace hawk::inline exec
