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

/// What settings cannot say about the search for a kernel call.
struct TuneOptions {
  /// One more constraint on the configs.
  std::function<bool(const Config&)> constraint{};
  /// The right answers, by the position from 0 or the parameter's name. Only these arrays, and
  /// those in `autotune_outputs`, are then compared.
  std::map<std::string, Array> expected{};
  /// In place of the comparison, it gets the arguments after a run, with their arrays on the host.
  /// It returns why they are wrong, or an empty string.
  std::function<std::string(std::span<const Argument>)> check{};
  std::function<LaunchAttributes(const Config&)> attributes{};
  /// The stream that uses the arrays. A search is refused while it is being captured.
  void* stream = nullptr;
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
  /// Those of the search, also if it was stored: the finalists, fastest first, then the other
  /// candidates, then the dropped.
  std::vector<Trial> trials{};
  Result result{};  ///< The config's build, for one target.
};

/// Builds a request with its best config for the workload, searching only if that is not known.
/// Throws Error.
Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options = {});
Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options, const TuneOptions& tuning);

/// Throws a setting error if `disallow_autotuning` is set.
void check_autotuning_disabled(const Context& context, const Request& request = {});

}  // namespace hawk
