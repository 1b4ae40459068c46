// The cluster's settings, and its part in the compiles of a build.
#include "modules/cluster/cluster.hpp"

namespace hawk::cluster {
namespace {

std::vector<SettingSpec> cluster_settings() {
  using enum SettingType;
  constexpr auto none = Effect::none;
  return {
      {.name = "cluster.command",
       .type = words,
       .help = "Words that start a program on another machine, such as srun -n1. Compiles then run "
               "there."},
      {"cluster.jobs", integer, none, "16",
       "The most compiles that this machine has on workers at once."},
      {"cluster.timeout", seconds, none, "60",
       "How long a worker may take to start, or keep silent."},
      {"cluster.transport",
       choice,
       none,
       "streams",
       "Whether jobs go over the command's streams, or it is run for each job with that as a file.",
       {"streams", "files"}},
  };
}

class UnitOnWorker : public CompileHelper {
 public:
  UnitOnWorker(const Compile& compile, Cluster& cluster) : compile_(compile), cluster_(cluster) {
    compile.operation.tools.delegate = [this](const Command& command, RunLimits& limits, auto) {
      return run(command, limits);
    };
  }

 private:
  Outcome run(const Command& command, RunLimits& limits) {
    const Step& step = compile_.action.step;
    Task task{.context = compile_.context,
              .command = command,
              .limits = limits,
              .is_users = step.is_users(),
              .programs = step.plan.toolchain.programs,
              .subject = compile_.context.request.project_dir};
    for (const Root& root : step.roots) {
      if (!root.is_toolchain && root.name != "project") task.folders.push_back(root.path);
    }
    ToolRunner& tools = compile_.operation.tools;
    auto ran = cluster_.run(task, [&] { return tools.run_here(command, limits); });
    if (ran.is_workers) tools.origin = "worker";
    return std::move(ran.outcome);
  }

  const Compile compile_;
  Cluster& cluster_;
};

std::unique_ptr<CompileHelper> help_compile(const Compile& compile) {
  Cluster* cluster = Cluster::of(compile.context);
  if (!cluster) return std::make_unique<CompileHelper>();
  return std::make_unique<UnitOnWorker>(compile, *cluster);
}

unsigned most_compiles(const RequestContext& context) {
  const Cluster* cluster = Cluster::of(context);
  return std::max(context.request.jobs(), cluster ? cluster->jobs() : 0);
}

}  // namespace

extern constexpr Module module{.settings = cluster_settings,
                               .warnings = "worker-failed",
                               .help_compile = help_compile,
                               .most_compiles = most_compiles};

}  // namespace hawk::cluster
