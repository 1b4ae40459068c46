// The threads' scoped defaults.
#pragma once

#include "hawk/settings.hpp"

namespace hawk {

/// Outermost first.
using Scopes = std::vector<std::shared_ptr<const Settings>>;

Scopes& thread_scopes();

/// Brings back scopes from another time or thread, over this thread's, while it lives.
class [[nodiscard]] RevivedScopes {
 public:
  explicit RevivedScopes(const Scopes& revived);
  RevivedScopes(const RevivedScopes&) = delete;
  RevivedScopes& operator=(const RevivedScopes&) = delete;
  ~RevivedScopes() { thread_scopes() = std::move(before_); }

 private:
  Scopes before_;
};

}  // namespace hawk
