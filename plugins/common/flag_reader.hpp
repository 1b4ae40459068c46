// Finds the user's flags that mean what one of hawk's settings means.
#pragma once

#include <set>

#include "plugins/launch/command_line.hpp"

namespace hawk::plugin {

/// The services of a hawk_flags, and the flags that all compilers share.
class FlagReader {
 public:
  explicit FlagReader(hawk_flags* flags) : flags_(flags) {}

  /// A command line with an empty first word, and with the words of each @FILE in its place.
  Strings argv();
  WordReader word_reader();

  /// Returns false if the flag must stay a flag.
  bool imply(const char* setting, const std::string& value) const;
  void keep(const Option& option) const;
  /// Turns an include folder or a define into its setting, lets a path move, and keeps anything
  /// else.
  void read_shared(Option option);
  /// Removes the options that `matches` accepts, as only the last counts. That one stays unless the
  /// setting takes what follows `start`.
  void read_last(CommandLine& command, const char* setting, std::string_view start,
                 const std::function<bool(const std::string& flag)>& matches) const;
  void read_level(CommandLine& command) const;
  void read_standard(CommandLine& command) const;

 private:
  Strings expand(const Strings& words);

  hawk_flags* flags_;
  int files_left_ = 100;
  std::set<std::string> flag_macros_;  // Their order matters, so they stay flags.
};

/// For gcc, clang and hipcc. `arch_flags` are like "-march=", and their values go to the setting.
void read_gcc_flags(hawk_flags* flags, std::string_view arch_flags, const char* arch_setting);

}  // namespace hawk::plugin
