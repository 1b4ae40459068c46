// A build flows one way: request -> resolve -> plan -> actions -> pack or link -> result.
#include "core/pipeline/pipeline.hpp"

#include <algorithm>
#include <list>

#include "core/pipeline/module.hpp"
#include "core/pipeline/scheduler.hpp"
#include "util/format.hpp"

namespace hawk::inline core::inline pipeline {
namespace {

// A request on its way.
struct Task {
  const Request& request;
  std::size_t index;
  Evidence evidence{};
  std::optional<ResolvedRequest> resolved{};
  std::optional<RequestContext> context{};
  std::list<ResolvedRequest> adapted{};
  std::vector<SourceFile> sources{};
  std::list<Job> jobs{};
  BuildInputs inputs{};
  std::string why_unanswered{};

  // NOLINTNEXTLINE(*-optional-access): it throws if the request was not resolved.
  const RequestContext& planned() const { return context.value(); }
  Error refusal_to_compile(const std::string& what, const std::string& why) const {
    return {ErrorKind::setting,
            format_text("{} would have to be built, and {} is false: {}{}", what,
                        planned().settings().describe("compile"), why, why_unanswered)};
  }
};

std::string why_missing(const std::vector<Change>& changes) {
  if (changes.empty() || changes.front().what == "new" || changes.front().what == "evicted") {
    return "the cache does not have it";
  }
  return format_text("the cache's differs in the {} {}", changes.front().what,
                     changes.front().name);
}

class Pipeline {
 public:
  Pipeline(Session& session, const PipelineOptions& options)
      : session_(session), options_(options) {}

  Result run(std::span<const Request> requests) {
    for (const Request& request : requests) add(request);
    const auto add_units = [](Job& job, std::vector<StepAction*>& actions) {
      for (StepAction& unit : job.units) actions.push_back(&unit);
    };
    run_actions(add_units);
    run_actions([&](Job& job, auto& actions) {
      if (job.misses_link_without_objects()) add_units(job, actions);
    });
    run_actions([](Job& job, auto& actions) {
      if (StepAction* link = job.add_link()) actions.push_back(link);
    });
    for (Task& task : tasks_) {
      for (Job& job : task.jobs) attempt(task, [&] { finish(task, job); });
    }
    if (goal_ != Goal::explain) check_entries();
    if (fast_path_) offer_to_fast_path();
    if (options_.inputs) add_inputs(*options_.inputs);

    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < artifacts_.size(); ++i) {
      if (!artifacts_[i].entries.empty()) places.push_back(i);
    }
    std::erase_if(artifacts_, [](const Artifact& artifact) { return artifact.entries.empty(); });
    Result result{std::move(artifacts_), session_.warnings(requests)};
    if (failure_) throw BuildError(*failure_, std::move(result), std::move(failures_), places);
    return result;
  }

 private:
  void add(const Request& request) {
    if (fast_path_) {
      const Span span(session_.diagnostics, "try the shortcut");
      if (auto artifact = fast_path_->find(session_, request, options_.inputs)) {
        return artifacts_.push_back(std::move(*artifact));
      }
    }
    artifacts_.emplace_back();
    Task& task = tasks_.emplace_back(request, artifacts_.size() - 1);
    attempt(task, [&] { plan(task); });
  }

  void plan(Task& task) {
    artifact_of(task).name = artifact_name(task.request);
    const Span span(session_.diagnostics, "plan " + artifact_of(task).name);
    Evidence* evidence = fast_path_ ? &task.evidence : nullptr;
    auto& resolved = task.resolved.emplace(session_.resolve(task.request, evidence));
    const auto& context = task.context.emplace(session_.context_for(resolved, evidence));
    task.sources = read_sources(context, task.request);
    for (const SourceFile& source : task.sources) {
      if (options_.inputs && !source.bytes)
        task.inputs.files.insert(absolute_path(source.name, source.dir));
    }
    for (const Module* module : modules()) {
      if (module->rewrite_request)
        module->rewrite_request({resolved, context, task.sources, goal_ == Goal::build});
    }
    for (const auto& target : choose_targets(resolved.plugins, task.request)) {
      attempt(task, [&] { plan_target(task, context, target); });
    }
  }

  void plan_target(Task& task, const RequestContext& context, const std::string& target) {
    BuildInputs* inputs = options_.inputs ? &task.inputs : nullptr;
    auto& reasons = task.why_unanswered;
    const TargetRequest wanted{context, task.request, task.sources, target, inputs, reasons};
    for (const Module* module : modules()) {
      if (auto entry = module->answer ? module->answer(wanted) : std::nullopt) {
        artifact_of(task).entries.emplace(target, std::move(*entry));
        return;
      }
    }
    try {
      const auto adapt = options_.adapt.value_or(first_hook(&Module::adapt_request));
      auto adapted = adapt ? adapt(wanted) : std::nullopt;
      const auto& request = adapted ? task.adapted.emplace_back(*adapted) : context.request;
      Plan made = make_plan(context.with(request), task.request, task.sources, target);
      if (options_.plugin_version) made.plugin_version = *options_.plugin_version;
      task.jobs.emplace_back(std::move(made));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::toolchain && !context.settings().is_on("compile")) {
        throw task.refusal_to_compile(artifact_of(task).name, error.what());
      }
      throw Error(error.kind(), error.what() + task.why_unanswered, error.log());
    }
  }

  void run_actions(const std::function<void(Job&, std::vector<StepAction*>&)>& collect) {
    std::vector<StepAction*> actions;
    std::map<const Plan*, const Task*> owners;
    for (Task& task : tasks_) {
      for (Job& job : task.jobs) {
        collect(job, actions);
        owners[&job.plan] = &task;
      }
    }
    auto missed = look_up_all(actions, goal_);
    if (goal_ != Goal::build) return;
    for (StepAction* action : missed) {
      const Step& step = action->step;
      if (step.plan.context.settings().is_on("compile")) continue;
      action->error =
          owners.at(&step.plan)->refusal_to_compile(step.title(), why_missing(action->changed));
    }
    std::erase_if(missed, [](const StepAction* action) { return action->error.has_value(); });
    compute_all(missed);
  }

  void finish(Task& task, Job& job) {
    Entry entry = job.describe();
    if (goal_ == Goal::look_up && !entry.hit) return;
    if (goal_ != Goal::explain) {
      const Span span(session_.diagnostics, "pack " + artifact_of(task).name);
      for (const Module* module : modules()) {
        if (module->annotate) module->annotate(job, entry);
      }
      job.move_binary_to(entry);
    }
    if (options_.inputs) job.add_inputs_to(task.inputs);
    artifact_of(task).entries.emplace(job.plan.plugin.target, std::move(entry));
  }

  // An entry that fails a module's check stays in the cache, and leaves the result.
  void check_entries() {
    std::vector<std::pair<Artifact*, std::string>> failed;
    for (Task& task : tasks_) {
      for (const auto& [target, entry] : artifact_of(task).entries) {
        if (!passes_checks(task, target)) failed.emplace_back(&artifact_of(task), target);
      }
    }
    for (const auto& [artifact, target] : failed) artifact->entries.erase(target);
  }

  bool passes_checks(Task& task, const std::string& target) {
    const Artifact& artifact = artifact_of(task);
    const RequestContext& context = task.planned();
    const auto is_built_for = [&](const std::string& other) {
      // The answer then depends on the other requests.
      if (other != target) context.system.mark_uncacheable();
      return std::ranges::any_of(artifacts_, [&](const Artifact& each) {
        return each.name == artifact.name && each.entries.contains(other);
      });
    };
    const auto devices = [&] {
      return probe_devices(context, preferred_plugin(context.request, target));
    };
    const Finished built{artifact.name, target,  artifact.entries.at(target),
                         context,       devices, is_built_for};
    return std::ranges::all_of(modules(), [&](const Module* module) {
      return !module->check || attempt(task, [&] { module->check(built); });
    });
  }

  void offer_to_fast_path() {
    std::vector<FastPath::Answer> answers;
    for (Task& task : tasks_) {
      if (failures_.contains(task.index)) continue;
      answers.push_back({task.request, task.planned(), task.sources, task.jobs, artifact_of(task),
                         task.evidence, options_.inputs ? &task.inputs : nullptr});
    }
    if (!answers.empty()) fast_path_->store(session_, answers);
  }

  void add_inputs(BuildInputs& inputs) {
    for (Task& task : tasks_) {
      inputs.files.merge(task.inputs.files);
      inputs.missing.merge(task.inputs.missing);
      inputs.is_complete &= task.inputs.is_complete;
    }
  }

  // One failure does not keep the rest from being built. The first is reported, or every check's.
  bool attempt(const Task& task, const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      failures_.emplace(task.index, error);
      if (!failure_ || error.kind() == ErrorKind::cancelled) {
        failure_ = error;
      } else if (failure_->kind() == ErrorKind::check && error.kind() == ErrorKind::check) {
        failure_ = Error(ErrorKind::check, join({failure_->what(), error.what()}, "\n"));
      }
      return false;
    }
  }

  Artifact& artifact_of(const Task& task) { return artifacts_[task.index]; }

  Session& session_;
  const PipelineOptions& options_;
  const Goal goal_ = options_.goal;
  const FastPath* const fast_path_ =
      goal_ == Goal::build ? first_hook(&Module::fast_path) : nullptr;
  std::vector<Artifact> artifacts_;
  std::list<Task> tasks_;
  std::optional<Error> failure_;
  std::map<std::size_t, Error> failures_;
};

}  // namespace

Result run_pipeline(Session& session, std::span<const Request> requests,
                    const PipelineOptions& options) {
  return Pipeline(session, options).run(requests);
}

}  // namespace hawk::inline core::inline pipeline
