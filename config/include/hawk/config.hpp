// Finds and reads the project file, hawk.toml.
#pragma once

#include <filesystem>
#include <optional>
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

}  // namespace hawk::config
