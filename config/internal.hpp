// What the command and other modules need of TOML, and programs do not.
#pragma once

#include <span>

#include "hawk/config.hpp"

namespace hawk::config {

/// The values of any TOML file, by their dotted names. Errors call the file `what`.
std::vector<ProjectSetting> read_values(const std::filesystem::path& file, std::string_view what);

/// The text of a new hawk.toml: every setting as a comment, and a kernel for each source.
std::string make_template(const SettingList& settings, std::span<const std::string> sources);

}  // namespace hawk::config
