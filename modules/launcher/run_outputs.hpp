// The files and streams that a run gave, as the blobs of its record. A blob's name is one of these
// letters, and then a path:
//
//   f  a file        x  an executable file        t  a file in the steps' folder
//   1  stdout        2  stderr                    d  a text file that names movable folders
//
// In paths, in the streams and in such a text file, a mark stands for each movable folder.
// A step's files are compressed with zstd. A whole command's are not, so that its hits are quick.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::launcher {

/// Where a run's files are.
struct Folders {
  std::string cwd;
  std::string work_dir;  ///< What is written here is temporary, unless it lies in `steps`.
  std::string steps{};   ///< This is empty for a whole command.
  Roots movable{};       ///< This is empty for a step. Each comes before any that it lies in.
};

/// Puts a mark in the place of each of these folders, and the folders back in the marks' place.
std::string with_marks(std::string text, const Roots& movable);
std::string with_paths(std::string text, const Roots& movable);
/// Returns a text in which something that is the same for all folders stands for this one's path.
std::string without_folder(std::string text, const std::string& folder);

/// Reads what the run wrote. Returns nullopt if that cannot be written again as it is.
/// `names_cwd` is set if any of it holds the path of the working directory.
std::optional<std::vector<Blob>> collect_outputs(const Outcome& run, const Folders& folders,
                                                 bool& names_cwd);
/// Writes the files, and returns their paths. Throws an input error.
Strings restore_files(const std::vector<Blob>& blobs, const Folders& folders);

std::string stdout_of(const std::vector<Blob>& blobs, const Roots& movable = {});
std::string stderr_of(const std::vector<Blob>& blobs, const Roots& movable = {});

}  // namespace hawk::launcher
