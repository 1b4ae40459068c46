// From what a tool was seen to do, to the inputs that its result rests on.
#pragma once

#include "core/action/input_checker.hpp"

namespace hawk::inline core::inline action {

/// Where a watched operation ran.
struct Site {
  std::string work_dir;
  Roots roots;
  /// The folders on PATH and LD_LIBRARY_PATH, by the variable, unless those are in the key.
  std::map<std::string, Strings> search_paths{};
  std::string helpers{};  ///< The folder of the plugin's own files, which its version stands for.
  std::set<Digest> keyed_tools{};  ///< These are searched for anew to make the key.
};

/// Sets `twin` where it matters. Throws an input error.
void mark_twins(InputSet& set, const Roots& roots, InputChecker& files);
/// Adds the accesses to `set`. Returns why they do not explain the result, or an empty text.
std::string record_inputs(const FileAccesses& seen, const Site& site, InputChecker& files,
                          InputSet& set);

}  // namespace hawk::inline core::inline action
