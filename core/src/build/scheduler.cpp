#include "build/scheduler.hpp"

#include "build/entries.hpp"
#include "build/explain.hpp"
#include "build/queue.hpp"
#include "build/sharing.hpp"

namespace hawk {
namespace {

// Each holds a descriptor while it is fetched.
constexpr std::size_t steps_per_fetch = 64;

// A step that is locked is left to its holder, so that a machine fetches each only once.
void fetch_batch(Tier& tier, std::vector<Step*> steps, Goal goal, FileView& files) {
  std::vector<FileLock> locks;
  std::erase_if(steps, [&](Step* step) {
    if (goal != Goal::build || !step->plan.setup.may_compile()) return false;
    auto lock = try_lock(*step);
    if (!lock) return true;
    locks.push_back(std::move(*lock));
    // Whoever had the lock before may have fetched it.
    return (step->record = look_up(*step, files)).has_value();
  });
  if (steps.empty()) return;
  fetch_shared(tier, steps, files);
  if (goal == Goal::build) store(steps);
}

void fetch_all(const std::vector<Step*>& steps, Goal goal, FileView& files) {
  std::map<Tier*, std::vector<Step*>> batches;
  for (Step* step : steps) {
    Tier* tier = step->plan.setup.tier();
    if (!tier) continue;
    batches[tier].push_back(step);
    if (batches[tier].size() < steps_per_fetch) continue;
    if (step->plan.setup.session.is_cancelled()) return;
    fetch_batch(*tier, std::exchange(batches[tier], {}), goal, files);
  }
  for (auto& [tier, batch] : batches) fetch_batch(*tier, std::move(batch), goal, files);
}

// Returns those that missed. Steps share headers, and one view looks at each of them once.
std::vector<Step*> look_up_all(const std::vector<Step*>& steps, Goal goal) {
  std::vector<Step*> missed;
  const Span span(steps.front()->plan.setup.session, "look up");
  FileView files(steps.front()->plan.setup.cache());
  for (Step* step : steps) {
    const Ledger::Scope scope(step->ledger, step->is_users());
    step->record = look_up(*step, files);
    if (step->record) continue;
    Ledger::spoil();
    missed.push_back(step);
  }
  if (goal != Goal::look_up) fetch_all(missed, goal, files);
  std::erase_if(missed, [](const Step* step) { return step->record.has_value(); });
  for (Step* step : missed) {
    step->is_miss = true;
    // Now, before this build's own units become earlier builds.
    if (goal != Goal::look_up) step->changed = explain_miss(*step, files);
  }
  return missed;
}

// True if the step may not be built.
bool refuse_miss(Step* step) {
  if (step->plan.setup.may_compile()) return false;
  const Change& change = step->changed.front();
  step->error = step->plan.setup.refusal_to_compile(
      step->title(), change.what == "new" || change.what == "evicted"
                         ? "the cache does not have it"
                         : "the cache's differs in the " + change.what + " " + change.name);
  return true;
}

}  // namespace

void run_steps(Session& session, const std::vector<Step*>& steps, Goal goal) {
  if (steps.empty()) return;
  auto missed = look_up_all(steps, goal);
  if (goal != Goal::build) return;
  std::erase_if(missed, refuse_miss);
  if (!missed.empty()) build_in_parallel(session, missed);
}

}  // namespace hawk
