// What a computation read or looked for. Its result holds for as long as all of that is unchanged.
#pragma once

#include <map>
#include <optional>
#include <set>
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

/// A path that a tool resolved or asked about, which must still be the same link, or still none.
struct Link {
  std::string root{}, path{};  ///< These are as in an Input.
  std::string text{};

  auto operator<=>(const Link&) const = default;
};

struct InputSet {
  std::vector<Input> inputs{};
  std::map<std::string, std::string> pins{};  ///< Roots that must be where they were.
  std::set<Link> links{};
  /// The content of what a search must find, by the variable and the name. Tools differ in their
  /// search paths from one machine to the next, so the folders themselves are no inputs.
  std::map<std::pair<std::string, std::string>, Digest> searches{};

  /// Adds what another computation rested on.
  void add_all(const InputSet& other);
  /// For inputs that leave or enter this machine, where another file may have the same stamp.
  void forget_stamps() {
    for (Input& input : inputs) input.stamp.reset();
  }
};

/// The root of this name, or null.
const Root* find_root(const Roots& roots, std::string_view name);
/// The absolute path of an Input or a Link. Empty if its root is not among these.
std::string locate(const auto& input, const Roots& roots) {
  if (input.root.empty()) return input.path;
  const Root* root = find_root(roots, input.root);
  return root ? path_under(root->path, input.path) : "";
}

}  // namespace hawk::inline core::inline action
