// From what a compiler was seen to do, to the conditions under which its result still holds.
#pragma once

#include <vector>

#include "cache/file_view.hpp"

namespace hawk {

/// A folder that paths are recorded relative to, so that a record holds wherever the folder is.
struct Root {
  std::string name;
  std::string path;
  bool is_toolchain = false;  ///< Else the compiler reaches it through a link of this name.
};
using Roots = std::vector<Root>;

/// Where a watched operation ran.
struct Site {
  std::string work_dir;
  Roots roots;
  Strings search_path;  ///< Searches for programs there are the toolchain's identity's business.
  std::string helpers;  ///< The folder of the plugin's own files, which its version stands for.
  std::string watcher;
};

/// Adds to the record's inputs and pins. Returns why it cannot, or nothing.
std::string record_inputs(const Observations& seen, const Site& site, FileView& files,
                          Record& record);

/// The input's absolute path. Empty if its root is not among these.
std::string locate(const Input& input, const Roots& roots);
/// What the input's `twin` would be now.
std::string twin_now(const Input& input, const Record& record, const Roots& roots, FileView& files);
/// Whether every input and pin of the record holds.
bool is_current(const Record& record, const Roots& roots, FileView& files);
/// The root of this name, or null.
const Root* find_root(const Roots& roots, std::string_view name);

}  // namespace hawk
