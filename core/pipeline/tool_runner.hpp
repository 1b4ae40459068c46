#pragma once

#include <optional>

#include "core/action/record_inputs.hpp"
#include "core/pipeline/session.hpp"
#include "core/plugin/call.hpp"
#include "exec/work_dir.hpp"

namespace hawk::inline core::inline pipeline {

/// Runs and watches the tools of one plugin operation, which share one time limit.
class ToolRunner : public Tools {
 public:
  ToolRunner(RequestContext context, const Plugin& plugin);

  const std::string& work_dir() override;
  Outcome run(const Strings& argv, const Strings& environment, std::uint32_t flags) override;
  Outcome ask(const Strings& argv, const Strings& environment, std::uint32_t flags) override;
  void warn(const Warning& warning) override { context_.warn(warning); }
  Outcome run_here(const Command& command, RunLimits& limits) const;

  /// It sees the file system as it is since the last tool ran. Questions share most of their
  /// inputs.
  InputChecker& checker();
  Site site(Roots roots);
  /// The programs and libraries behind the answers of `ask`, by path.
  const std::map<std::string, Digest>& programs() const { return programs_; }

  std::chrono::steady_clock::duration time_left;
  /// If it is set, `run` leaves its commands to this. A wait for a turn moves the deadline.
  std::function<Outcome(const Command&, RunLimits&, std::uint32_t flags)> delegate;
  std::string origin = "compiler";  ///< As in an Entry.

 private:
  class Question;
  Strings whole_environment(const Strings& extra) const;

  const RequestContext context_;
  const Plugin& plugin_;
  std::optional<WorkDir> work_dir_;
  std::optional<InputChecker> checker_;
  std::map<std::string, Digest> programs_;
};

/// One operation of a plugin, with its tools.
struct Operation {
  Operation(const RequestContext& context, const Plugin& plugin,
            const Toolchain* toolchain = nullptr, Phase phase = Phase::other)
      : tools(context, plugin),
        call(context.request, context.system, tools, plugin, toolchain, phase) {}

  ToolRunner tools;
  Call call;
};

}  // namespace hawk::inline core::inline pipeline
