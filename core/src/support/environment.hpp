#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "util/sha256.hpp"

namespace hawk {

/// The process's variables and working directory, as they were when a call began.
struct Environment {
  std::map<std::string_view, std::string_view> variables;  ///< They point into `block`.
  std::string cwd;
  Digest settings_digest;  ///< Of the working directory and the HAWK_ variables.
  std::string block;       ///< Each NAME=VALUE, and a NUL.

  /// The same object as in this thread's last call, if nothing has changed.
  static const std::shared_ptr<const Environment>& current();
  /// Makes `current` give this on this thread, which works on another's call, from now on.
  static void pin(std::shared_ptr<const Environment> environment);
  std::optional<std::string_view> find(std::string_view name) const;
  /// Empty if it is unset.
  std::string get(std::string_view name) const { return std::string(find(name).value_or("")); }
  /// The value for a tool that runs elsewhere: in a search path, relative items become absolute.
  std::string for_tool(std::string_view name) const;
  /// The absolute path of a program, searched on PATH if it has no slash. Empty if there is none.
  std::string find_program(std::string_view name) const;
};

}  // namespace hawk
