#include "modules/frontend/frontend.hpp"

#include "exec/installation.hpp"
#include "hawk/ext.hpp"
#include "modules/jit/revived_scopes.hpp"
#include "modules/queries/queries.hpp"

namespace hawk::frontend {

extern constexpr Module module{.warnings = "arch-unused"};

Scopes& thread_scopes() {
  return hawk::thread_scopes();
}

void with_scopes(Scopes scopes, const std::function<void()>& work) {
  const jit::RevivedScopes restores_the_threads_own({});
  hawk::thread_scopes() = std::move(scopes);
  work();
}

void drop_ignored(std::vector<Warning>& warnings, const ContextOptions& options) {
  hawk::drop_ignored(warnings, options);
}

const std::string& home() {
  return hawk::home();
}

std::map<std::string, std::string> setting_types() {
  std::map<std::string, std::string> types;
  for (const auto& [name, spec] : builtin_settings()) types[name] = type_name(spec.type);
  return types;
}

}  // namespace hawk::frontend
