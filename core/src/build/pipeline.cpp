// request -> resolve -> plan units -> look up -> compile what is missing -> pack or link -> result
#include "build/pipeline.hpp"

#include <algorithm>
#include <deque>

#include "build/execute.hpp"
#include "build/scheduler.hpp"
#include "plugin/module.hpp"

namespace hawk {
namespace {

// One request's build for one target.
struct Job {
  Job(std::size_t request_index, Plan its_plan)
      : request(request_index), plan(std::move(its_plan)) {
    for (const auto& unit : plan.units) units.push_back(compile_step(plan, unit));
  }

  bool has_all_units() const {
    return std::ranges::all_of(units, [](const Step& unit) { return unit.record.has_value(); });
  }

  std::size_t request;
  Plan plan;
  std::vector<Step> units;
  std::optional<Step> link;
};

void add_step(Entry& entry, const Step& step) {
  if (step.error) throw Error(*step.error);
  // That the objects differ is no news when a unit has said why.
  if (step.unit || entry.changed.empty()) {
    for (const auto& change : step.changed) {
      if (std::ranges::count(entry.changed, change) == 0) entry.changed.push_back(change);
    }
  }
  entry.hit &= !step.is_miss;
  if (step.is_miss && step.unit) {
    for (const auto& arch : step.unit->archs) add_unique(entry.compiled, arch);
    add_unique(entry.compiled_sources, step.label);
  }
  if (!step.record) return;
  entry.kernels.insert(entry.kernels.end(), step.record->kernels.begin(),
                       step.record->kernels.end());
  // Every arch tends to raise the same warnings.
  const auto log = log_for_user(step, step.record->log);
  if (entry.log.find(log) == std::string::npos) entry.log += log;
}

// The same before and after the units are compiled.
std::string output_key(const Job& job) {
  Sha256 key;
  key.add_field(job.plan.output.emit).add_field(join(job.plan.images, " "));
  for (const auto& unit : job.units) key.add_field(unit.key);
  if (job.plan.output.is_linked) key.add_field(link_step(job.plan, {}).key);
  return hex(key.finish());
}

Entry make_entry(Job& job, Goal goal) {
  const Plan& plan = job.plan;
  Entry entry;
  entry.hit = true;
  entry.key = output_key(job);
  entry.plugin = plan.plugin.name;
  entry.toolchain = plan.toolchain.version;
  entry.emit = plan.output.emit;
  entry.extension = plan.output.extension;
  entry.opt_level = plan.setup.settings.text("opt_level");
  if (!plan.plugin.accepts_opt_level) entry.ignored.emplace_back("opt_level");
  entry.images = plan.images;
  entry.details = plan.details;
  for (const auto& unit : job.units) add_step(entry, unit);
  if (job.link) add_step(entry, *job.link);
  if (goal == Goal::explain) return entry;

  auto blobs =
      job.link && job.link->record ? std::move(job.link->record->blobs) : pack(plan, job.units);
  entry.binary = std::move(blobs.front().bytes);
  for (auto& blob : std::span(blobs).subspan(1)) entry.extras[blob.name] = std::move(blob.bytes);
  return entry;
}

class Pipeline {
 public:
  Pipeline(Session& session, Goal goal) : session_(session), goal_(goal) {}

  Result run(std::span<const Request> requests) {
    artifacts_.resize(requests.size());
    for (std::size_t i = 0; i < requests.size(); ++i) attempt([&] { plan(i, requests[i]); });

    std::vector<Step*> units, links;
    for (Job& job : jobs_) {
      for (Step& unit : job.units) units.push_back(&unit);
    }
    settle(units);
    for (Job& job : jobs_) {
      if (!job.plan.output.is_linked || !job.has_all_units()) continue;
      links.push_back(&job.link.emplace(link_step(job.plan, job.units)));
    }
    settle(links);

    for (Job& job : jobs_) {
      attempt([&] {
        artifacts_[job.request].entries.emplace(job.plan.plugin.target, make_entry(job, goal_));
      });
    }
    if (goal_ == Goal::build) check_entries();
    std::erase_if(artifacts_, [](const Artifact& artifact) { return artifact.entries.empty(); });
    Result result{std::move(artifacts_), session_.warnings.all()};
    if (failure_) throw BuildError(*failure_, std::move(result));
    return result;
  }

 private:
  void plan(std::size_t index, const Request& request) {
    artifacts_[index].name = artifact_name(request);
    const Setup& setup = setups_.emplace_back(session_, request);
    const auto sources = read_sources(session_, request);
    for (const auto& target : choose_targets(setup.plugins, request)) {
      attempt([&] { jobs_.emplace_back(index, make_plan(setup, request, sources, target)); });
    }
  }

  void settle(const std::vector<Step*>& steps) {
    if (goal_ == Goal::build) return run_steps(session_, steps);
    explain_steps(steps);
  }

  // An entry that fails a module's check stays in the cache, and leaves the result.
  void check_entries() {
    std::vector<Finished> all;
    std::vector<Artifact*> owners;
    for (const Job& job : jobs_) {
      Artifact& artifact = artifacts_[job.request];
      const Plan& plan = job.plan;
      const auto entry = artifact.entries.find(plan.plugin.target);
      if (entry == artifact.entries.end()) continue;
      all.push_back({artifact.name, plan.plugin.target, entry->second, plan.setup.settings,
                     [&plan] { return probe_devices(plan.setup, plan.plugin); }});
      owners.push_back(&artifact);
    }
    std::vector<std::size_t> failed;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const Module& module : modules()) {
        if (module.check && !attempt([&] { module.check(all[i], all, session_.warnings); })) {
          failed.push_back(i);
        }
      }
    }
    for (const auto i : failed) owners[i]->entries.erase(all[i].target);
  }

  // One failure does not keep the rest from being built. The first is reported, or every check's.
  bool attempt(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (!failure_ || error.kind() == ErrorKind::cancelled) {
        failure_ = error;
      } else if (failure_->kind() == ErrorKind::check && error.kind() == ErrorKind::check) {
        failure_ = Error(ErrorKind::check, join({failure_->what(), error.what()}, "\n"));
      }
      return false;
    }
  }

  Session& session_;
  Goal goal_;
  std::deque<Setup> setups_;
  std::deque<Job> jobs_;
  std::vector<Artifact> artifacts_;
  std::optional<Error> failure_;
};

}  // namespace

Result run_pipeline(Session& session, std::span<const Request> requests, Goal goal) {
  return Pipeline(session, goal).run(requests);
}

}  // namespace hawk
