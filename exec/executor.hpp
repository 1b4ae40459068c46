#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "exec/watch.hpp"
#include "util/text.hpp"

namespace hawk::inline exec {

/// A program to run, with no shell.
struct Command {
  enum class Streams : std::uint8_t {
    merged,    ///< It has no input, and one pipe for its output. It inherits nothing else.
    apart,     ///< It has a pipe for each output stream, and inherits all other descriptors.
    terminal,  ///< The same, but stderr is a terminal like this process's own.
  };

  Strings argv;
  Strings environment;
  std::string cwd;
  /// If true, the files that the program reads and writes are reported.
  bool is_watched = false;
  std::string work_dir = cwd;  ///< The watch keeps its log here, and does not see into it.
  Streams streams = Streams::merged;
};

/// When to stop a command.
struct RunLimits {
  std::chrono::steady_clock::time_point deadline;
  std::uint64_t memory_bytes = 0;  ///< 0 stands for most of the usable memory.
  std::function<bool()> cancelled;
};

/// How a command ended.
struct Outcome {
  int status = 0;           ///< If a signal ended it, this is 128 plus the signal's number.
  std::string output;       ///< This is stdout, and also stderr if the streams are merged.
  FileAccesses accesses{};  ///< This is filled in only for a watched command.
  std::string errors{};     ///< This is stderr, unless the streams are merged.
};

/// Runs commands. It is thread-safe.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Throws if the command cannot start or exceeds a limit. The error holds the output so far.
  virtual Outcome run(const Command& command, const RunLimits& limits) const = 0;
};

/// Runs commands on this machine.
class LocalExecutor : public Executor {
 public:
  Outcome run(const Command& command, const RunLimits& limits) const override;
};

}  // namespace hawk::inline exec
