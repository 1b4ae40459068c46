#include "core/settings/scopes.hpp"

#include <algorithm>

#include "util/per_thread.hpp"

namespace hawk::inline core::inline settings {

Scopes& thread_scopes() {
  return per_thread<Scopes>();
}

}  // namespace hawk::inline core::inline settings

namespace hawk {

SettingsScope::SettingsScope(Settings settings)
    : settings_(std::make_shared<const Settings>(std::move(settings))) {
  thread_scopes().push_back(settings_);
}

SettingsScope::~SettingsScope() {
  std::erase(thread_scopes(), settings_);
}

}  // namespace hawk
