// The libraries that flags name with -l.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// A link's flags, split into -l names, -L folders and the rest. The flags must already have been
/// through anchor_paths.
struct Libraries {
  explicit Libraries(const Strings& flags);

  /// Searches the -L folders and then `more_folders` for a library file with one of these endings.
  /// Returns the first match, or "". Every path that is tried becomes an input of the link.
  std::string find(const Host& host, const std::string& name, const Strings& endings,
                   const Strings& more_folders) const;

  Strings names, folders, other_flags;
};

/// Options for ld that let the result find its shared libraries where the link finds them: in the
/// -L folders and the toolchain's. There are none if the flags have an -rpath of their own.
Strings run_path_options(const Host& host, const Strings& flags,
                         const Strings& toolchain_folders = {});

/// pip installs libNAME.so.13 without the libNAME.so that -lNAME looks for. In that case, this
/// replaces -lNAME with -l:libNAME.so.13.
Strings with_versioned_names(const Host& host, Strings flags, const Strings& toolchain_folders);

}  // namespace hawk::plugin
