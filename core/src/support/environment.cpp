#include "support/environment.hpp"

#include <unistd.h>

#include "util/files.hpp"

namespace hawk {

Environment Environment::current() {
  Environment environment;
  for (char** item = environ; item && *item; ++item) {
    const std::string_view text = *item;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  // With the working directory deleted, absolute paths still work and relative ones find nothing.
  environment.cwd = real_path(".");
  if (environment.cwd.empty()) environment.cwd = "/proc/self/cwd";
  return environment;
}

const std::string& Environment::get(std::string_view name) const {
  static const std::string unset;
  const auto found = variables.find(name);
  return found == variables.end() ? unset : found->second;
}

std::string Environment::for_tool(std::string_view name) const {
  if (!name.ends_with("PATH")) return get(name);
  auto folders = split(get(name), ":");
  for (auto& folder : folders) {
    if (!folder.starts_with('$')) folder = absolute_path(folder, cwd);
  }
  return join(folders, ":");
}

std::string Environment::find_program(std::string_view name) const {
  const bool has_folder = name.find('/') != std::string_view::npos;
  for (const auto& folder : has_folder ? Strings{cwd} : split(get("PATH"), ":")) {
    auto path = absolute_path(name, absolute_path(folder, cwd));
    const auto status = status_of(path);
    if (status && S_ISREG(status->st_mode) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace hawk
