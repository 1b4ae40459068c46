#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hawk {

/// The process's variables and working directory, as they were when a call began.
struct Environment {
  std::map<std::string, std::string, std::less<>> variables;
  std::string cwd;

  static Environment current();
  /// Empty if it is unset.
  const std::string& get(std::string_view name) const;
  /// The value for a tool that runs elsewhere: in a search path, relative items become absolute.
  std::string for_tool(std::string_view name) const;
  /// The absolute path of a program, searched on PATH if it has no slash. Empty if there is none.
  std::string find_program(std::string_view name) const;
};

}  // namespace hawk
