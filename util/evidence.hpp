#pragma once

#include <set>
#include <vector>

#include "hawk/error.hpp"
#include "util/text.hpp"

namespace hawk {

/// A fact about a file or a variable that is quick to check.
struct Condition {
  /// These values are stored in the cache, so they must not change.
  enum Kind : char {
    stamp = 's',   ///< The path has this stamp.
    folder = 'd',  ///< The path is a folder.
    absent = 'a',  ///< Nothing is at the path.
    /// Nothing is at the path. The path needs no check while its folder has this stamp.
    absent_by_folder_stamp = 'w',
    links = 'l',     ///< The path resolves to this path.
    link = 'k',      ///< The path is a link with this text, or is no link if that is empty.
    text = 't',      ///< This file in /proc holds this text.
    variable = 'v',  ///< The variable is unset, or has the value that follows an equals sign.
  };

  std::string name;
  Kind kind;
  std::string expected{};

  auto operator<=>(const Condition&) const = default;
};

/// Everything that a computation learnt from outside the process. While every condition holds, the
/// computation gives the same answer. A SystemView fills this in.
struct Evidence {
  /// The toolchain's files seldom change, so a caller may check them less often than the user's.
  std::set<Condition> toolchain, users;
  std::vector<Warning> warnings;
  std::set<std::string> records;  ///< The keys of the cache's records that were used.
  /// This is false if the answer depends on something that no condition can express.
  bool is_complete = true;
};

}  // namespace hawk
