#pragma once

#include "exec/jobserver.hpp"
#include "exec/work_dir.hpp"
#include "modules/launcher/offload.hpp"
#include "modules/launcher/stored_run.hpp"

namespace hawk::launcher {

/// A tool that has run to its end.
struct Run : Outcome {
  Duration duration{};
};

/// Runs and watches the tools of one wrapped command, in the user's folder and environment. It is
/// safe from several threads.
class Runner {
 public:
  explicit Runner(const WrappedCommand& command);
  /// For a unit of a build, whose tools have the build's limits and inherit no descriptors.
  Runner(const WrappedCommand& command, RunLimits limits);

  /// Throws if the tool cannot start, exceeds a limit or is stopped. What it wrote is then removed,
  /// as the tool has no chance to do that. The flags are those of hawk_command.
  Run run(const Strings& argv, const Strings& environment = {},
          const std::function<bool()>& is_unwanted = {}, std::uint32_t flags = 0);

  const std::string& work_dir() const { return work_dir_; }
  std::string steps_folder() const { return work_dir_ + "/steps"; }
  /// Null unless its tools go to a cluster.
  Offload* offload() const { return offload_.get(); }

 private:
  const WrappedCommand& command_;
  const RunLimits limits_;
  Jobserver jobserver_;
  std::optional<WorkDir> own_dir_;
  std::string work_dir_;
  std::unique_ptr<Offload> offload_;
  std::atomic<int> runs_ = 0;
};

/// Whether the error is that of a limit which the user has set, or of a cancelled call.
bool is_asked_for(const Error& error, const ResolvedSettings& settings);

}  // namespace hawk::launcher
