// A bundle is a folder of binaries and a manifest.json. docs/command.md gives the format.
#pragma once

#include <filesystem>
#include <string>

#include "hawk/result.hpp"

namespace hawk::bundle {

/// `<name>.<target>.<extension>`.
std::string file_name(const Artifact& artifact, const std::string& target);

/// Adds a result's binaries to the bundle in `dir`, making it if need be. Each file is replaced
/// whole, and one that would not change is left alone. Throws Error.
void write(const Result& result, const std::filesystem::path& dir);

/// The binaries of the bundle in `dir`, each checked against its checksum. Throws Error.
Result read(const std::filesystem::path& dir);

}  // namespace hawk::bundle
