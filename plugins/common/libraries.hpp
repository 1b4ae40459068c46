// The libraries that flags name with -l.
#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// A link's flags, taken apart. Their paths must be anchored already.
struct Libraries {
  explicit Libraries(const Strings& flags);

  /// The first of a library's files with one of these endings, in the -L folders and then in
  /// `more_folders`. Empty if there is none. The search counts among the link's inputs.
  std::string find(const Host& host, const std::string& name, const Strings& endings,
                   const Strings& more_folders) const;

  Strings names, folders, other_flags;
};

/// Options for ld that let the result find its shared libraries where the link finds them: in the
/// -L folders and the toolchain's. There are none if the flags have an -rpath of their own.
Strings run_path_options(const Host& host, const Strings& flags,
                         const Strings& toolchain_folders = {});

/// pip installs libNAME.so.13 without the libNAME.so that -lNAME looks for. This names such a file.
Strings with_versioned_names(const Host& host, Strings flags, const Strings& toolchain_folders);

}  // namespace hawk::plugin
