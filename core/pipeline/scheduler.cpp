#include "core/pipeline/scheduler.hpp"

#include "core/action/queue.hpp"
#include "core/pipeline/module.hpp"

namespace hawk::inline core::inline pipeline {
namespace {

void fetch_all(const std::vector<StepAction*>& actions, Goal goal) {
  // A request that may not compile cannot wait for a lock's holder, and so fetches by itself.
  std::map<std::pair<ActionCache*, bool>, std::vector<Action*>> batches;
  for (StepAction* action : actions) {
    const bool can_wait =
        goal == Goal::build && action->step.plan.context.settings().is_on("compile");
    batches[{&action->cache, can_wait}].push_back(action);
  }
  for (const auto& [kind, batch] : batches) {
    const auto [cache, can_wait] = kind;
    if (can_wait) {
      cache->fetch_unless_locked(batch);
    } else {
      cache->fetch(batch, goal == Goal::build);
    }
  }
}

}  // namespace

std::vector<StepAction*> look_up_all(const std::vector<StepAction*>& actions, Goal goal) {
  if (actions.empty()) return {};
  const RequestContext& context = actions.front()->step.plan.context;
  const Span span(context.diagnostics, "look up");
  // Unrecorded, because all requests share this checker, which looks at each header once.
  InputChecker checker(context.cache(), context.system.unrecorded());
  auto missed = actions;
  std::erase_if(missed, [&](StepAction* each) { return each->cache.look_up(*each, checker); });
  if (goal == Goal::look_up) return missed;
  fetch_all(missed, goal);
  std::erase_if(missed, [](const StepAction* each) { return !each->is_miss(); });
  // This comes before any is computed, when this build's own units would be earlier builds.
  if (const auto explain = first_hook(&Module::explain_misses)) explain(missed, checker);
  return missed;
}

void compute_all(const std::vector<StepAction*>& actions) {
  if (actions.empty()) return;
  const RequestContext& context = actions.front()->step.plan.context;
  const auto hook = first_hook(&Module::most_compiles);
  const auto threads =
      std::min<std::size_t>(actions.size(), hook ? hook(context) : context.request.jobs());
  std::vector<QueuedAction> queued;
  for (StepAction* action : actions) {
    action->batch = actions;
    action->threads = threads;
    queued.push_back({action, &action->cache, &action->step.plan, &action->error});
  }
  compute_in_parallel(queued, threads, context.diagnostics);
  for (StepAction* action : actions) action->batch = {};
}

}  // namespace hawk::inline core::inline pipeline
