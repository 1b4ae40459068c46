// How a unit's files are named to its compiler.
#pragma once

#include <functional>

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Turns each NAME=VALUE into -DNAME=VALUE.
Strings define_flags(const Strings& defines);

/// Returns the symbol that a variable of the wrapper points at, or "" if that is unknown.
using Pointee = std::function<std::string_view(const std::string&)>;
/// The kernels of one image, with each name expression listed beside its symbol.
std::vector<Kernel> with_names(const std::vector<Kernel>& kernels, const std::string& arch,
                               const Strings& expressions, const Strings& symbols);
/// Reports the kernels as with_names lists them. `pointee` finds each name expression's symbol.
void add_named_kernels(const Host& host, const std::vector<Kernel>& kernels,
                       const std::string& arch, const Pointee& pointee);

/// A unit's paths and flags. With debug information the paths are real, so that tools find the
/// sources. Otherwise they go through hawk's links, so that the result is the same in every
/// checkout.
struct Layout {
  Layout(const Host& host, const hawk_unit& unit, const Strings& user_flags);

  /// -I and -D, as every compiler takes them.
  Strings includes_and_defines() const;
  Strings includes() const;
  /// Returns flags for gcc or clang that keep the names of hawk's links out of __FILE__, and the
  /// work folder out of the output.
  Strings path_flags(bool for_gcc) const;
  /// The user's flags, without any that chooses a standard of the other language.
  Strings flags_for(bool is_compiled_as_c) const;
  bool is_c() const { return source.ends_with(".c"); }

  /// Writes the wrapper and returns its name, which is safe in a shell. The wrapper includes the
  /// source, and has a variable, declared as `declaration`, that points at each name expression.
  std::string write_wrapper(const Host& host, const char* extension, const char* declaration) const;
  /// The log as it would be without the wrapper.
  std::string tidy_log(const std::string& log) const;
  std::string read_source(const Host& host) const;
  /// Returns an id that differs between sources, but does not depend on the arch or work folder.
  std::string source_id(const Host& host) const;

  std::string work_dir;
  std::string source;
  Strings include_dirs;
  Strings flag_dirs;  ///< The links through which the flags name folders.
  Strings defines;
  Strings flags;
  Strings name_expressions;
};

}  // namespace hawk::plugin
