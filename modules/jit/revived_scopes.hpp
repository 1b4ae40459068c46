#pragma once

#include "hawk/ext.hpp"

namespace hawk::jit {

/// Brings back scopes from another time or thread, over this thread's, while it lives.
class [[nodiscard]] RevivedScopes {
 public:
  explicit RevivedScopes(const Scopes& revived) : before_(thread_scopes()) {
    for (const auto& scope : revived) {
      // If it is still in force, its flags must not count twice.
      std::erase(thread_scopes(), scope);
      thread_scopes().push_back(scope);
    }
  }
  RevivedScopes(const RevivedScopes&) = delete;
  RevivedScopes& operator=(const RevivedScopes&) = delete;
  ~RevivedScopes() { thread_scopes() = std::move(before_); }

 private:
  Scopes before_;
};

}  // namespace hawk::jit
