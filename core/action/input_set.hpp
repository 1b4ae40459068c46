// What a computation read or looked for. Its result holds for as long as all of that is unchanged.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "exec/watch.hpp"
#include "util/sha256.hpp"

namespace hawk::inline core::inline action {

/// A folder that paths are recorded relative to, so that a result holds wherever the folder is.
struct Root {
  std::string name;
  std::string path;
  bool is_toolchain = false;  ///< Else the compiler reaches it through a link of this name.
};
using Roots = std::vector<Root>;

/// A path that a result depends on.
struct Input {
  AccessKind kind = AccessKind::absent;
  std::string root{};  ///< The name of the folder that `path` starts from; empty if it is absolute.
  std::string path{};
  Digest digest{};
  /// While this stays the same, the content need not be read. An absent path has its folder's.
  std::optional<Stamp> stamp{};
  /// How it stands to other inputs with the same bytes, if that matters to #pragma once.
  std::string twin{};
};

struct InputSet {
  std::vector<Input> inputs{};
  std::map<std::string, std::string> pins{};  ///< Roots that must be where they were.

  /// For inputs that leave or enter this machine, where another file may have the same stamp.
  void forget_stamps() {
    for (Input& input : inputs) input.stamp.reset();
  }
};

/// The root of this name, or null.
const Root* find_root(const Roots& roots, std::string_view name);
/// The absolute path of `rest` in a folder.
std::string path_under(const std::string& dir, std::string_view rest);
/// The input's absolute path. Empty if its root is not among these.
std::string locate(const Input& input, const Roots& roots);

}  // namespace hawk::inline core::inline action
