// How a unit's files are named to its compiler.
#pragma once

#include <functional>

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Each NAME=VALUE with -D before it.
Strings define_flags(const Strings& defines);

/// Gives the symbol that a variable of the wrapper points at, or nothing.
using Pointee = std::function<std::string_view(const std::string&)>;
/// The kernels of one image, with each name expression listed beside its symbol.
std::vector<Kernel> with_names(const std::vector<Kernel>& kernels, const std::string& arch,
                               const Strings& expressions, const Strings& symbols);
/// Reports them so, with the symbols that the wrapper's variables point at.
void add_named_kernels(const Host& host, const std::vector<Kernel>& kernels,
                       const std::string& arch, const Pointee& pointee);

/// A unit's paths and flags. With debug information the paths are real, so that tools find the
/// sources; else they are hawk's links, so that the result is the same in every checkout.
struct Layout {
  Layout(const Host& host, const hawk_unit& unit, const Strings& user_flags);

  /// -I and -D, as every compiler takes them.
  Strings includes_and_defines() const;
  Strings includes() const;
  /// For gcc and clang: keeps the links' names out of __FILE__, and the work folder out of all.
  Strings path_flags(bool for_gcc) const;
  bool is_c() const { return source.ends_with(".c"); }

  /// Writes a file with a plain name that includes the source and points a variable, declared as
  /// `declaration`, at each name expression. Returns its name.
  std::string write_wrapper(const Host& host, const char* extension, const char* declaration) const;
  /// The log as it would be without the wrapper.
  std::string tidy_log(const std::string& log) const;
  std::string read_source(const Host& host) const;
  /// The same for each arch and work folder, and different for each source.
  std::string source_id(const Host& host) const;

  std::string work_dir;
  std::string source;
  Strings include_dirs;
  Strings defines;
  Strings flags;
  Strings name_expressions;
};

}  // namespace hawk::plugin
