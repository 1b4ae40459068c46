// A folder that one user owns and others also write to must stay usable by its owner. Each of these
// does as much as this user is allowed to.
#pragma once

#include <string>

namespace hawk {

/// Gives a new file or folder to the owner of the folder that it is in. Only root can.
void give_to_folder_owner(const std::string& path);
/// Makes a folder and its parents, and gives each away likewise. On failure, returns false and sets
/// errno.
bool make_shared_folder(const std::string& path);
/// Gives `path` the owner, group and permissions of `model`, which it replaces. Returns false if
/// there is no such model.
bool copy_access(const std::string& model, const std::string& path);

}  // namespace hawk
