#pragma once

#include "hawk/tensorcore.hpp"

namespace hawk::tensorcore {

/// Reads a profile from a TOML file, or throws an input error that names the line.
Profile read_profile(const std::string& path);

/// An instruction's name in its usual spelling: "mma.sync" is "mmasync".
std::string instruction_name(std::string_view text);

/// The model with the usual value for each parameter that a file may leave out.
Model usual_model(Format input, Format output, int group, int fraction_bits);

}  // namespace hawk::tensorcore
