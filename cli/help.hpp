#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace hawk::cli {

/// The help of the command that was typed, as JSON. The man page and completions are made from it.
std::string help_as_json(const CLI::App& root);

}  // namespace hawk::cli
