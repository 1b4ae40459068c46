#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "util/text.hpp"

namespace hawk::cli {

/// The options of `hawk sim`.
struct SimOptions {
  Strings gpus, inputs, outputs;
  std::string instruction, device, result, out;
  std::string recipe, accumulate, bias, scale_a, scale_b, scales;
  std::optional<float> alpha, beta;
  bool round = false, reference = false;
  std::size_t threads = 0, tiles = 10'000, seed = 0;
};

/// The options of `hawk inspect`.
struct InspectFlags {
  Strings devices, except;
  std::string driver, kernel, sort, html;
  std::optional<std::size_t> top;
  bool diff = false;
};

/// The command line, as typed.
struct Options {
  std::string command;  ///< Such as "build" or "cache stats".
  bool json = false;

  std::string project, cache_dir;
  Strings sets;

  std::string opt_level, jobs;
  Strings archs, plugins, emits, flags, include_dirs, defines;

  Strings inputs, targets;
  std::string link, trace, depfile, embed;
  std::string out;  ///< This is empty if no bundle is to be written.

  InspectFlags inspect;

  Strings tunables, constraints, program;

  SimOptions sim;

  bool remote = false, zero = false;
  std::string max_size;
  std::optional<std::int64_t> unused_seconds;
};

/// Whether hawk has a command of this name.
bool is_command(std::string_view name);

/// Fills in `options`. Returns false if it only printed the help or the version. Throws a usage
/// error for a bad command line.
bool parse_options(int argc, char** argv, Options& options);

}  // namespace hawk::cli
