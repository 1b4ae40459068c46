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
  std::map<std::string_view, std::string_view> variables;  ///< The views point into `block`.
  std::string cwd;
  Digest settings_digest;  ///< This hashes the working directory and the HAWK_ variables.
  std::string block;       ///< This holds every NAME=VALUE, each followed by a NUL.

  /// Returns a snapshot. If nothing has changed since this thread's last call, it is the same
  /// object.
  static const std::shared_ptr<const Environment>& current();
  /// Makes `current` return `environment` on this thread from now on. A worker thread uses this to
  /// share the snapshot of the call that it works for.
  static void pin(std::shared_ptr<const Environment> environment);
  std::optional<std::string_view> find(std::string_view name) const;
};

}  // namespace hawk
