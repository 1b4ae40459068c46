#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "util/text.hpp"

namespace hawk {

/// A program to run, with no shell.
struct Command {
  Strings argv;
  Strings environment;
  std::string cwd;
};

/// When to stop it.
struct RunLimits {
  std::chrono::steady_clock::time_point deadline;
  std::uint64_t memory_bytes = 0;  ///< 0 for most of the usable memory.
  std::function<bool()> cancelled;
};

/// How it ended.
struct Outcome {
  int status = 0;  ///< 128 plus the number, if a signal ended it.
  std::string output;
};

/// Runs a command in a process group of its own, of which nothing is left when this returns or
/// this process dies. Throws, with the output so far, if it cannot start or passes a limit.
Outcome run_process(const Command& command, const RunLimits& limits);

}  // namespace hawk
