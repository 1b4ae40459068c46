#include "settings/scopes.hpp"

#include <algorithm>

#include "util/per_thread.hpp"

namespace hawk {

Scopes& thread_scopes() {
  return per_thread<Scopes>();
}

SettingsScope::SettingsScope(Settings settings)
    : settings_(std::make_shared<const Settings>(std::move(settings))) {
  thread_scopes().push_back(settings_);
}

SettingsScope::~SettingsScope() {
  std::erase(thread_scopes(), settings_);
}

RevivedScopes::RevivedScopes(const Scopes& revived) : before_(thread_scopes()) {
  for (const auto& scope : revived) {
    std::erase(thread_scopes(), scope);  // If it is still in force, its flags must not count twice.
    thread_scopes().push_back(scope);
  }
}

}  // namespace hawk
