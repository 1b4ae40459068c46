// nvcc pastes its arguments into shell commands, and splits them at commas. So only plain words
// go on its command line. All other text reaches the host compiler in a file, which nvcc never
// reads.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvcc {

/// `nvcc.flags` between NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
Strings user_flags(const Host& host);
/// Variables that keep nvcc from adding those two a second time.
Strings no_hidden_flags();
/// What those two or NVCC_CCBIN name, or nothing.
std::string host_compiler_from_environment(const Host& host);

/// An nvcc command line in the making.
class Command {
 public:
  /// Starts with the host compiler and the optimisation level.
  explicit Command(const Host& host);

  /// Adds words that hawk made, and that are plain.
  void add(const Strings& words) { argv_ += words; }
  /// Adds any text for the host compiler.
  void add_for_host(const Strings& words) { for_host_ += words; }
  /// Adds any text for the host's linker.
  void add_for_linker(const std::string& word);
  /// Adds the user's flags. Throws if one is neither plain nor meant for the host compiler.
  void add_user_flags(const Strings& flags, const std::string& setting);
  void add_archs(const Strings& archs);
  Reply run(const Strings& environment = {});

 private:
  const Host& host_;
  Strings argv_, for_host_, for_linker_;
};

}  // namespace hawk::plugin::nvcc
