// The steps that nvcc would take, as its --dryrun prints them.
#pragma once

#include "plugins/launch/command_line.hpp"

namespace hawk::plugin::nvcc {

struct DryStep {
  enum Tool : std::uint8_t {
    preprocessor,
    dependency_filter,
    cudafe,
    cicc,
    ptxas,
    host_half,
    other
  };

  Tool tool;
  std::string text;           ///< It is a command for the shell.
  Strings reads{}, writes{};  ///< The names of its files in the steps' folder.
};

struct Recipe {
  std::string stem;  ///< The names of the files start with it.
  Strings environment{};
  Strings key{};           ///< What stands for the environment in a step's key.
  std::string messages{};  ///< nvcc's own warnings.
  std::vector<DryStep> steps{};
};

inline Strings in_shell(const std::string& text) {
  return {"/bin/sh", "-c", text};
}

/// Throws unless it understands every line.
Recipe ask_for_recipe(const Launch& launch, const CommandLine& command);

}  // namespace hawk::plugin::nvcc
