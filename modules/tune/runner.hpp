#pragma once

#include "exec/work_dir.hpp"
#include "hawk/ext.hpp"
#include "hawk/tune.hpp"
#include "modules/tune/compare.hpp"

namespace hawk::tuning {

/// Thrown in place of a search in which a wrong candidate could not be told from a right one.
struct Uncheckable : std::exception {};

/// Runs candidates in other processes, so that none can harm this one or the user's arrays.
class Runner {
 public:
  explicit Runner(const RequestContext& context);
  virtual ~Runner() = default;

  /// The first candidate is the default config: it sets the output that the others must give, and
  /// how long they may take.
  Trial run(const Config& config, const Result& built);

 protected:
  /// Sets the trial's time, or the reason to drop it.
  virtual void measure(const Result& built, Trial& trial) = 0;

  /// Called once, when the default config has been measured and the time limit is known.
  virtual void check_reference(const Result& built, const Config& config) = 0;

  /// Returns the program's output if it exits with status 0. Otherwise it marks the trial as
  /// dropped and returns nullopt.
  std::optional<std::string> run_program(const Strings& argv, Trial& trial,
                                         const Strings& variables = {});
  bool has_reference() const { return time_limit_.has_value(); }

  const RequestContext& context_;
  const WorkDir folder_;
  const Tolerances tolerances_;

 private:
  using Duration = std::chrono::steady_clock::duration;
  std::optional<Duration> time_limit_;
  Duration longest_run_{};
  const std::shared_ptr<const Environment> environment_ = Environment::current();
};

std::unique_ptr<Runner> call_runner(const RequestContext& context, const Workload& workload,
                                    const TuneOptions& options, const Device& device);
std::unique_ptr<Runner> command_runner(const RequestContext& context, const Workload& workload);

}  // namespace hawk::tuning
