// request -> resolve -> plan units -> look up -> compile what is missing -> pack or link -> result
#include "build/pipeline.hpp"

#include <algorithm>
#include <list>

#include "build/job.hpp"
#include "plugin/module.hpp"
#include "settings/ignored.hpp"
#include "shortcut/shortcut.hpp"

namespace hawk {
namespace {

// A request on its way.
struct Task {
  const Request* request;
  std::size_t index;
  Ledger ledger{};
  std::unique_ptr<Setup> setup{};
  std::list<Job> jobs{};
};

class Pipeline {
 public:
  Pipeline(Session& session, Goal goal) : session_(session), goal_(goal) {}

  void add(const Request& request) {
    if (goal_ == Goal::build && !session_.dependencies) {
      const Span span(session_, "try the shortcut");
      if (auto artifact = take_shortcut(session_, request)) {
        return artifacts_.push_back(std::move(*artifact));
      }
    }
    artifacts_.emplace_back();
    Task& task = tasks_.emplace_back(&request, artifacts_.size() - 1);
    attempt(task, [&] { plan(task); });
  }

  Result run(std::span<const Request> requests = {}) {
    std::vector<Step*> units, links;
    for_each_job([&](Task&, Job& job) {
      for (Step& unit : job.units) units.push_back(&unit);
    });
    run_steps(session_, units, goal_);
    for_each_job([&](Task&, Job& job) {
      if (Step* link = job.add_link()) links.push_back(link);
    });
    run_steps(session_, links, goal_);
    for_each_job([&](Task& task, Job& job) { attempt(task, [&] { finish(task, job); }); });
    if (goal_ != Goal::explain) {
      check_entries();
      leave_shortcuts();
    }
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < artifacts_.size(); ++i) {
      if (!artifacts_[i].entries.empty()) places.push_back(i);
    }
    std::erase_if(artifacts_, [](const Artifact& artifact) { return artifact.entries.empty(); });
    Result result{std::move(artifacts_), session_.warnings.all()};
    drop_ignored(result.warnings, session_.options, requests);
    if (failure_) throw BuildError(*failure_, std::move(result), std::move(failures_), places);
    return result;
  }

 private:
  void plan(Task& task) {
    const Request& request = *task.request;
    const Span span(session_, "plan " + (artifact_of(task).name = artifact_name(request)));
    Setup& setup = *(task.setup = std::make_unique<Setup>(session_, request));
    const auto sources = (Ledger::Scope(ledger_of(task), [](auto&) { return true; }),
                          read_sources(session_, request));
    for (const auto& [folder, version] : setup.versions) task.ledger.immutable.push_back(folder);
    const Draft draft{setup, request, sources, goal_ == Goal::build, ledger_of(task)};
    for (const Module& module : modules()) {
      if (module.amend) module.amend(draft);
    }
    for (const auto& target : choose_targets(setup.plugins, request)) {
      attempt(task, [&] { plan_target(task, draft, target); });
    }
  }

  void plan_target(Task& task, const Draft& draft, const std::string& target) {
    const Setup& setup = draft.setup;
    for (const Module& module : modules()) {
      if (auto entry = module.answer ? module.answer(draft, target) : std::nullopt) {
        artifact_of(task).entries.emplace(target, std::move(*entry));
        return;
      }
    }
    try {
      task.jobs.emplace_back(make_plan(setup, draft.request, draft.sources, target),
                             ledger_of(task));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::toolchain && !setup.may_compile()) {
        throw setup.refusal_to_compile(artifact_of(task).name, error.what());
      }
      throw Error(error.kind(), error.what() + setup.unanswered, error.log());
    }
  }

  void finish(Task& task, Job& job) {
    Entry entry = job.describe();
    if (goal_ == Goal::look_up && !entry.hit) return Ledger::spoil();
    if (goal_ != Goal::explain) {
      const Span span(session_, "pack " + artifact_of(task).name);
      for (const Module& module : modules()) {
        if (module.annotate) module.annotate(job, entry);
      }
      job.move_binary_to(entry);
    }
    if (session_.dependencies) job.add_dependencies_to(*session_.dependencies);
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
    const Setup& setup = *task.setup;
    const auto is_built_for = [&](const std::string& other) {
      if (other != target) Ledger::spoil();  // The answer depends on the other requests.
      return std::ranges::any_of(artifacts_, [&](const Artifact& each) {
        return each.name == artifact.name && each.entries.contains(other);
      });
    };
    const auto devices = [&] { return probe_devices(setup, speaker_for(setup, target)); };
    const Finished built{artifact.name, target,  artifact.entries.at(target),
                         setup,         devices, is_built_for};
    return std::ranges::all_of(modules(), [&](const Module& module) {
      return !module.check || attempt(task, [&] { module.check(built); });
    });
  }

  // What was compiled is looked up once more, since only a hit can leave a shortcut.
  void leave_shortcuts() {
    if (tasks_.empty() || session_.dependencies) return;
    const Span span(session_, "leave shortcuts");
    // They are found anew, now that no tool need run. The plans still refer to these.
    const auto toolchains = std::exchange(session_.toolchains, {});
    Pipeline again(session_, Goal::look_up);
    for (Task& task : tasks_) {
      if (failures_.contains(task.index) || !task.setup->cache().can_store()) continue;
      const bool is_hit = std::ranges::all_of(artifact_of(task).entries,
                                              [](const auto& each) { return each.second.hit; });
      if (is_hit) {
        offer_shortcut(session_, *task.request, artifact_of(task), task.ledger);
      } else if (std::ranges::all_of(
                     task.jobs, [](const Job& job) { return job.plan.plugin.names_its_inputs; })) {
        again.add(*task.request);
      }
    }
    try {
      again.run();
    } catch (const BuildError&) {
      return;  // Something has changed already. The build itself stands.
    }
  }

  // One failure does not keep the rest from being built. The first is reported, or every check's.
  bool attempt(Task& task, const std::function<void()>& action) {
    try {
      const Ledger::Scope scope(ledger_of(task));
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

  void for_each_job(const std::function<void(Task&, Job&)>& action) {
    for (Task& task : tasks_) {
      for (Job& job : task.jobs) action(task, job);
    }
  }
  Artifact& artifact_of(const Task& task) { return artifacts_[task.index]; }
  Ledger* ledger_of(Task& task) const { return goal_ == Goal::explain ? nullptr : &task.ledger; }

  Session& session_;
  Goal goal_;
  std::vector<Artifact> artifacts_;
  std::list<Task> tasks_;
  std::optional<Error> failure_;
  std::map<std::size_t, Error> failures_;
};

}  // namespace

Result run_pipeline(Session& session, std::span<const Request> requests, Goal goal) {
  Pipeline pipeline(session, goal);
  for (const Request& request : requests) pipeline.add(request);
  return pipeline.run(requests);
}

}  // namespace hawk
