#include "build/queue.hpp"

#include <deque>
#include <future>
#include <set>
#include <thread>

#include "build/entries.hpp"
#include "build/execute.hpp"
#include "build/sharing.hpp"

namespace hawk {
namespace {

using Clock = std::chrono::steady_clock;

// Each is a descriptor.
constexpr std::size_t most_locks_kept = 64;

void build(Step& step) {
  const Setup& setup = step.plan.setup;
  const Span span(setup.session, step.title());
  auto [record, doubt] = execute(step);
  step.record = std::move(record);
  step.is_doubtful = !doubt.empty();
  if (step.is_doubtful) return setup.warn({"uncacheable", step.label + " is not cached: " + doubt});
  store({&step});
  if (Tier* tier = setup.tier()) share(*tier, step, *step.record);
}

class Queue {
 public:
  Queue(Session& session, const std::vector<Step*>& steps)
      : session_(session), progress_{0, steps.size(), ""}, waiting_(steps.begin(), steps.end()) {}

  // A step that somebody else is building goes to the back, so that many processes with the same
  // list share it out between them.
  void work() {
    while (Step* step = take()) {
      try {
        if (session_.is_cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
        if (!settle(*step)) {
          put_back(step);
          continue;
        }
      } catch (const Error& error) {
        step->error = error;
      } catch (const std::exception& error) {
        step->error = Error(ErrorKind::input, step->title() + ": " + error.what());
      }
      report(*step, 1);
    }
  }

 private:
  // False if it is somebody else's turn.
  bool settle(Step& step) {
    const Setup& setup = step.plan.setup;
    if (!step.waiting_since) step.waiting_since = Clock::now();
    // A holder that outlasts the time limit is stopped or stuck.
    const bool may_wait =
        std::chrono::duration<double>(Clock::now() - *step.waiting_since).count() <
        setup.timeout_seconds;
    auto lock = take_kept_lock(step);
    if (!lock) {
      lock = try_lock(step);
      if (!lock && may_wait) return false;
      FileView files(setup.cache());
      step.record = look_up(step, files);
    }
    Tier* tier = step.record ? nullptr : setup.tier();
    const auto lease = tier ? tier->lease(shared_name(step)) : Tier::Lease();
    if (tier && lease.state != Tier::Lease::busy) {
      FileView files(setup.cache());
      fetch_shared(*tier, {&step}, files);
      store({&step});
    }
    if (step.record) {
      step.is_miss = false;
      step.changed.clear();
    } else if (lease.state == Tier::Lease::ended ||
               (lease.state == Tier::Lease::busy && may_wait)) {
      if (lease.state == Tier::Lease::ended) step.waiting_since.reset();
      keep_lock(step, std::move(lock));
      return false;
    } else {
      report(step, 0);
      build(step);
    }
    return true;
  }

  // So one process waits for the whole machine.
  void keep_lock(const Step& step, std::optional<FileLock> kept) {
    const std::lock_guard lock(mutex_);
    if (kept && locks_.size() < most_locks_kept) locks_.emplace(&step, std::move(*kept));
  }

  std::optional<FileLock> take_kept_lock(const Step& step) {
    const std::lock_guard lock(mutex_);
    const auto kept = locks_.extract(&step);
    return kept ? std::optional(std::move(kept.mapped())) : std::nullopt;
  }

  Step* take() {
    const std::lock_guard lock(mutex_);
    while (!waiting_.empty()) {
      Step* step = waiting_.front();
      waiting_.pop_front();
      if (!failed_.contains(&step->plan)) return step;
      locks_.erase(step);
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
    if (step.error) {
      failed_.insert(&step.plan);
      locks_.erase(&step);
    }
    progress_.done += newly_done;
    if (!newly_done) progress_.current = step.title();
    if (session_.hooks.progress) session_.hooks.progress(progress_);
  }

  const Session& session_;
  std::mutex mutex_;
  Progress progress_;
  std::deque<Step*> waiting_;
  std::set<const Plan*> failed_;
  std::map<const Step*, FileLock> locks_;
};

}  // namespace

void build_in_parallel(Session& session, const std::vector<Step*>& steps) {
  const auto threads = std::min<std::size_t>(steps.size(), steps.front()->plan.setup.jobs());
  std::map<Digest, Kin> families;
  for (Step* step : steps) {
    Kin& kin = families[step->family + (step->unit ? step->source()->digest : "")];
    const auto& defines = step->plan.setup.settings.at("defines").items;
    if (kin.count++ == 0) kin = {1, threads, defines};
    std::erase_if(kin.defines, [&](const auto& each) { return !contains(defines, each); });
    step->kin = &kin;
  }
  Queue queue(session, steps);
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
