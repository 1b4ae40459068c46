#include "build/scheduler.hpp"

#include <deque>
#include <future>
#include <set>
#include <thread>

#include "build/entries.hpp"
#include "build/execute.hpp"
#include "build/explain.hpp"

namespace hawk {
namespace {

using Clock = std::chrono::steady_clock;

// Returns those that missed. Steps share headers, and one view looks at each of them once.
std::deque<Step*> look_up_all(const std::vector<Step*>& steps, Goal goal) {
  std::deque<Step*> missed;
  const Span span(steps.front()->plan.setup.session, "look up");
  FileView files(steps.front()->plan.setup.cache());
  for (Step* step : steps) {
    const Ledger::Scope scope(step->ledger, step->is_users());
    step->record = look_up(*step, files);
    if (step->record) continue;
    Ledger::spoil();
    step->is_miss = true;
    // Now, before this build's own units become earlier builds.
    if (goal != Goal::look_up) step->changed = explain_miss(*step, files);
    missed.push_back(step);
  }
  return missed;
}

// With the step's lock held.
void build(Step& step) {
  const Span span(step.plan.setup.session, step.title());
  FileView files(step.plan.setup.cache());
  // Whoever had the lock before may have built it.
  step.record = look_up(step, files);
  if (step.record) {
    step.is_miss = false;
    return step.changed.clear();
  }
  auto [record, doubt] = execute(step);
  if (doubt.empty()) {
    const Span storing(step.plan.setup.session, "store");
    store(step, record);
  } else {
    step.plan.setup.warn({"uncacheable", step.label + " is not cached: " + doubt});
  }
  step.record = std::move(record);
}

class Queue {
 public:
  Queue(Session& session, std::deque<Step*> steps)
      : hooks_(session.hooks), progress_{0, steps.size(), ""}, waiting_(std::move(steps)) {}

  // A step that somebody else is building goes to the back, so that many processes with the same
  // list share it out between them.
  void work() {
    while (Step* step = take()) {
      try {
        if (hooks_.cancelled && hooks_.cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
        const auto lock = step->plan.setup.cache().try_lock(sha256(step->key + step->place));
        // A holder that outlasts the time limit is stopped or stuck.
        const std::chrono::duration<double> waited = Clock::now() - started_;
        if (!lock && waited.count() < step->plan.setup.timeout_seconds) {
          put_back(step);
          continue;
        }
        report(*step, 0);
        build(*step);
      } catch (const Error& error) {
        step->error = error;
      } catch (const std::exception& error) {
        step->error = Error(ErrorKind::input, step->title() + ": " + error.what());
      }
      report(*step, 1);
    }
  }

 private:
  Step* take() {
    const std::lock_guard lock(mutex_);
    while (!waiting_.empty()) {
      Step* step = waiting_.front();
      waiting_.pop_front();
      if (!failed_.contains(&step->plan)) return step;
    }
    return nullptr;
  }

  void put_back(Step* step) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const std::lock_guard lock(mutex_);
    waiting_.push_back(step);
  }

  void report(const Step& step, std::size_t newly_done) {
    const std::lock_guard lock(mutex_);
    if (step.error) failed_.insert(&step.plan);
    progress_.done += newly_done;
    if (!newly_done) progress_.current = step.title();
    if (hooks_.progress) hooks_.progress(progress_);
  }

  const BuildOptions& hooks_;
  const Clock::time_point started_ = Clock::now();
  std::mutex mutex_;
  Progress progress_;
  std::deque<Step*> waiting_;
  std::set<const Plan*> failed_;
};

}  // namespace

void run_steps(Session& session, const std::vector<Step*>& steps, Goal goal) {
  if (steps.empty()) return;
  auto missed = look_up_all(steps, goal);
  if (missed.empty() || goal != Goal::build) return;
  const auto threads = std::min<std::size_t>(missed.size(), missed.front()->plan.setup.jobs());
  std::map<Digest, Kin> families;
  for (Step* step : missed) {
    Kin& kin = families[step->family + (step->unit ? step->source()->digest : "")];
    const auto& defines = step->plan.setup.settings.at("defines").items;
    if (kin.count++ == 0) kin = {1, threads, defines};
    std::erase_if(kin.defines, [&](const auto& each) { return !contains(defines, each); });
    step->kin = &kin;
  }
  Queue queue(session, std::move(missed));
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < threads; ++i) {
    try {
      helpers.push_back(std::async(std::launch::async, [&] { queue.work(); }));
    } catch (const std::system_error&) {
      break;  // Fewer threads do the same work.
    }
  }
  queue.work();
  // Python runs its signal handlers only when this thread asks.
  for (const auto& helper : helpers) {
    while (helper.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
      if (session.hooks.cancelled) session.hooks.cancelled();
    }
  }
}

}  // namespace hawk
