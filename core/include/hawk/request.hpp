#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hawk/settings.hpp"

namespace hawk {

/// A file, as in `{"saxpy.cpp"}`, or text with a file name, as in `{"saxpy.cpp", text}`.
struct Source {
  std::filesystem::path name;
  std::optional<std::string> bytes{};
};

/// A line of a project file.
struct ProjectSetting {
  std::string name;
  Value value;
  std::string where;  ///< File and line.
};

/// One artifact to build.
struct Request {
  /// By default the first source's stem.
  std::string name{};
  /// Several sources are compiled and cached one by one, then linked.
  std::vector<Source> sources{};
  /// Headers from memory, by the name that `#include` uses.
  std::map<std::string, std::string> headers{};
  /// By default the sources' extensions decide.
  std::vector<std::string> targets{};
  Settings settings{};
  /// A `[[kernel]]` entry's settings, which stand under the environment.
  std::vector<ProjectSetting> project_settings{};
};

/// The content of a hawk.toml. hawk/config.hpp reads one.
struct Project {
  std::filesystem::path file;
  std::vector<ProjectSetting> settings;
  std::vector<Request> kernels;
};

}  // namespace hawk
