// TOML functions for the command and the modules. They are not part of the public API.
#pragma once

#include <span>

#include "hawk/config.hpp"

namespace hawk::config {

/// Returns the values of any TOML file by their dotted names. Errors describe the file as `what`.
std::vector<ProjectSetting> read_values(const std::filesystem::path& file, std::string_view what);

/// The text of a new hawk.toml: every setting as a comment, and a kernel for each source.
std::string make_template(const SettingList& settings, std::span<const std::string> sources);

}  // namespace hawk::config
