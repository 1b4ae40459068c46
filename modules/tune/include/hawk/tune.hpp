// The autotuner. A request declares what to search with the settings `tunables` and `constraints`,
// as in {"tunables", {"TILE=32,16,64", "UNROLL=1,2,4"}}. docs/tuning.md is the guide.
#pragma once

#include "hawk/context.hpp"
#include "hawk/runtime.hpp"

namespace hawk {

/// A value for each tunable.
using Config = std::map<std::string, std::string>;

/// The work on which a candidate is timed, in a separate process. It is a kernel call or a command.
struct Workload {
  std::string kernel{};  ///< This is needed only if the sources define several kernels.
  /// Candidates get copies of the arrays, so pass memory as an array and never as a pointer.
  std::vector<Argument> arguments{};
  /// How to launch a GPU kernel that is not portable.
  std::function<Launch(const Config&)> launch{};
  /// A program and its arguments, in which {} stands for the candidate's binary.
  std::vector<std::string> command{};
};

/// What became of one candidate.
struct Trial {
  Config config;
  double seconds = 0;
  /// Why the candidate was dropped: compile, compile-timeout, check, failed, crashed, hung or
  /// wrong. It is empty if the candidate was not dropped.
  std::string dropped{};
  std::string reason{};
};

/// The answer of `tune`.
struct Tuned {
  Config config;
  std::string origin;  ///< search, stored, given or default.
  /// After a search: the finalists, fastest first, then the other candidates, then the dropped.
  std::vector<Trial> trials{};
  Result result{};  ///< The config's build, for one target.
};

/// Builds a request with its best config for the workload, searching only if that is not known.
/// Throws Error.
Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options = {});

/// Throws a setting error if `disallow_autotuning` is set.
void check_autotuning_disabled(const Context& context, const Request& request = {});

}  // namespace hawk
