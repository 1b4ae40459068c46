// nvcc pastes its arguments into shell commands, and splits them at commas. So only plain words
// go on its command line. All other text reaches the host compiler in a file, which nvcc never
// reads.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvcc {

/// `nvcc.flags` between NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
Strings user_flags(const Host& host);
/// Returns variables that clear NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, so that nvcc does not add
/// those flags a second time.
Strings no_hidden_flags();
/// Returns the host compiler that NVCC_CCBIN or a -ccbin in NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS
/// names, or "" if there is none.
std::string host_compiler_from_environment(const Host& host);

/// Builds an nvcc command line.
class Command {
 public:
  /// Starts with the host compiler and the optimisation level.
  explicit Command(const Host& host);

  /// Adds hawk's own words, which must be safe in a shell.
  void add(const Strings& words) { argv_ += words; }
  /// Adds any text for the host compiler.
  void add_for_host(const Strings& words) { for_host_ += words; }
  /// Adds any text for the host's linker.
  void add_for_linker(const std::string& word);
  /// Adds the user's flags. Throws if one is neither plain nor meant for the host compiler.
  void add_user_flags(const Strings& flags, const std::string& setting);
  void add_archs(const Strings& archs);
  Reply run(const Strings& environment = {}, std::uint32_t flags = 0);

 private:
  const Host& host_;
  Strings argv_, for_host_, for_linker_;
};

}  // namespace hawk::plugin::nvcc
