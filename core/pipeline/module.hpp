// How a module takes part in builds. The core knows the modules only through this.
#pragma once

#include <functional>
#include <list>

#include "core/pipeline/job.hpp"
#include "core/pipeline/tool_runner.hpp"

namespace hawk::inline core::inline pipeline {

/// A request whose settings and headers can still change.
struct MutableRequest {
  ResolvedRequest& resolved;
  const RequestContext& context;
  const std::vector<SourceFile>& sources;
  bool is_build;  ///< Else it is only looked up.
};

/// A request for one target, which a module may answer in place of a toolchain.
struct TargetRequest {
  const RequestContext& context;
  const Request& request;
  const std::vector<SourceFile>& sources;
  const std::string& target;
  BuildInputs* inputs;          ///< If it is not null, it gets the files that the answer rests on.
  std::string& why_unanswered;  ///< It gets reasons for a later error, each after a line break.
};

/// An artifact's build for one target.
struct Finished {
  const std::string& artifact;
  const std::string& target;
  const Entry& entry;
  const RequestContext& context;
  std::function<Strings()> devices;  ///< The archs of the target's visible devices.
  /// Whether the call has built an artifact of this name for a target.
  std::function<bool(const std::string& target)> is_built_for;
};

/// A compile that is about to run.
struct Compile {
  const StepAction& action;
  const RequestContext& context;
  Operation& operation;
};

/// A module's part in one compile, to whose operation it may lend a service.
class CompileHelper {
 public:
  CompileHelper() = default;
  CompileHelper(const CompileHelper&) = delete;
  CompileHelper& operator=(const CompileHelper&) = delete;
  virtual ~CompileHelper() = default;

  /// Adds what the tools' own accesses do not show.
  virtual void add_to(Record& /*unit*/) const {}
  /// It is told of a compile that succeeded and can be stored.
  virtual void conclude(const Record& /*unit*/) {}
};

/// A way to answer a request without planning it.
struct FastPath {
  /// A request that the pipeline has answered.
  struct Answer {
    const Request& request;
    const RequestContext& context;
    const std::vector<SourceFile>& sources;
    const std::list<Job>& jobs;
    const Artifact& artifact;
    /// Planning's, which the context writes. It lacks the sources and the inputs of the results.
    const Evidence& evidence;
    const BuildInputs* inputs;
  };

  /// This is asked before a Session is made. The result lasts until this thread's next call.
  const Result* (*find_recent)(const Context& context, std::uint64_t context_number,
                               const Request& request);
  /// Raises the answer's warnings again, and adds to `inputs` if that is not null.
  std::optional<Artifact> (*find)(Session& session, const Request& request, BuildInputs* inputs);
  void (*store)(Session& session, std::span<const Answer> answers);
};

/// What a module adds. All of it is optional. A hook that runs on hits must reach files and
/// variables through its context's `system`, or else call `mark_uncacheable` there.
struct Module {
  std::vector<SettingSpec> (*settings)() = nullptr;
  std::string_view warnings{};  ///< The names of those that it raises, with spaces between them.
  /// The types of its records that hold users' results. Repairs and archives keep those.
  std::string_view result_types{};

  void (*rewrite_request)(const MutableRequest& request) = nullptr;
  std::optional<Entry> (*answer)(const TargetRequest& request) = nullptr;
  std::unique_ptr<CompileHelper> (*help_compile)(const Compile& compile) = nullptr;
  /// Adds to an entry that was built or found in the cache.
  void (*annotate)(const Job& job, Entry& entry) = nullptr;
  /// Throws to fail the build.
  void (*check)(const Finished& built) = nullptr;
  /// The tier that the `cache.` settings name, or null. It must not connect yet.
  std::unique_ptr<Tier> (*open_tier)(const ResolvedSettings& settings, LocalCache& local,
                                     Diagnostics& diagnostics) = nullptr;

  // Of each of these, the core uses only the first.
  void (*explain_misses)(std::span<StepAction* const> missed, InputChecker& checker) = nullptr;
  unsigned (*most_compiles)(const RequestContext& context) = nullptr;  ///< In place of `jobs`.
  Put (*history_record)(const StepAction& action) = nullptr;
  /// The request as the target's plugin is to see it. Empty if that is as it is.
  std::optional<ResolvedRequest> (*adapt_request)(const TargetRequest& request) = nullptr;
  LocalCache::TrimFiles trim_files = nullptr;
  const FastPath* fast_path = nullptr;
};

/// Every module, in the order in which their hooks run. modules/builtin.cpp defines it.
std::span<const Module* const> modules();

/// The first module's hook of this kind, or null.
template <class Hook>
Hook first_hook(Hook Module::* hook) {
  for (const Module* module : modules()) {
    if (module->*hook) return module->*hook;
  }
  return nullptr;
}

/// The settings of the core and of the modules, which need no plugin.
const SettingsTable& builtin_settings();

}  // namespace hawk::inline core::inline pipeline
