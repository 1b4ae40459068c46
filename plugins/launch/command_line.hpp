// A compiler's command line, as a list of options.
#pragma once

#include "plugins/launch/launch.hpp"

namespace hawk::plugin {

/// A flag with its value, or an input file.
struct Option {
  std::string name;   ///< Empty for an input. A flag that is not known has its whole word here.
  std::string value;  ///< It is the end of the last word.
  Strings words;
};

struct CommandLine {
  std::string compiler;
  std::vector<Option> options;

  bool has(std::initializer_list<std::string_view> names) const;
  Strings values(std::string_view name) const;
  /// The value of the last such flag, or "".
  std::string value(std::string_view name) const;
  Strings inputs() const { return values(""); }
  /// The compiler and the words of all options, but for those with these names.
  Strings words_without(std::initializer_list<std::string_view> names) const;
};

/// Whether the word is among those in `list`, which has spaces between them.
bool is_listed(std::string_view word, std::string_view list);
/// Whether the word starts with one of them.
bool starts_as_listed(std::string_view word, std::string_view list);

/// Fills in the parts of a reading that all compilers share. Paths in the inputs and in the flags
/// that `path_flags` lists are spelled as launcher.base_dir wants. `is_movable` says that folders
/// can reach the result only through the preprocessed text.
Reading start_reading(const Launch& launch, CommandLine command, std::string_view path_flags,
                      bool is_movable);

/// Whether the program is a script that does anything but hand over to another.
bool is_script_with_own_work(const std::string& program);

}  // namespace hawk::plugin
