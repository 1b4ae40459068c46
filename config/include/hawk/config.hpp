// hawk.toml.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "hawk/context.hpp"

namespace hawk::config {

inline constexpr const char* file_name = "hawk.toml";

/// The nearest hawk.toml in `dir` or above it, up to a repository's root. A project file can choose
/// programs to run, so one that neither this user nor root owns is passed over, with a warning.
std::optional<std::filesystem::path> find(const std::filesystem::path& dir,
                                          std::vector<Warning>& warnings);

/// Reads a project file. Its settings are checked when a Context uses them. Throws Error.
Project read(const std::filesystem::path& file);

/// The values of any TOML file, by their dotted names. Errors call the file `what`.
std::vector<ProjectSetting> read_values(const std::filesystem::path& file, std::string_view what);

/// The text of a new hawk.toml: every setting as a comment, and a kernel for each source.
std::string make_template(const SettingList& settings, std::span<const std::string> sources);

}  // namespace hawk::config
