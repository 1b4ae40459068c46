#pragma once

#include "modules/cluster/health.hpp"
#include "modules/cluster/manifest.hpp"
#include "modules/cluster/pool.hpp"

namespace hawk::cluster {

/// One call's use of its workers. It is safe from several threads.
class Cluster {
 public:
  /// Returns null if the request's settings name no cluster.
  static Cluster* of(const RequestContext& context);

  Cluster(const RequestContext& context, const Engine& engine, const std::string& state_file);

  struct Ran {
    Outcome outcome;
    bool is_workers = false;
    std::string problem{};  ///< Why it ran here, if that was a fault.
  };
  /// Runs the task on a worker, or else by `run_here`. Throws only what that throws, or because the
  /// task was cancelled.
  Ran run(const Task& task, const std::function<Outcome()>& run_here);

  unsigned jobs() const { return jobs_; }
  Health& health() { return health_; }
  /// A build that counts on workers starts more commands than this machine can run. This waits
  /// until one more may run here.
  Slots::Slot wait_for_core(const std::function<bool()>& cancelled);

  /// Each command of a build is a call of its own, and only the first to meet a fault should warn.
  std::atomic<bool> warns_of_known_faults = true;

 private:
  std::optional<Outcome> run_on_worker(const Task& task, std::string& host);
  Outcome run_until_checked(const Task& task, Channel& channel);
  std::set<std::string> extras_for(const Task& task);
  void remember_extras(const Task& task, const std::set<std::string>& paths);
  void warn(const std::string& message);
  std::string note_fault(const std::string& host, const std::string& problem, bool is_grave);

  Diagnostics& diagnostics_;
  const unsigned jobs_;
  const Clock::duration timeout_;
  Health health_;
  Slots cores_;
  FileIndex index_;
  std::atomic<bool> has_warned_ = false;
  Pool pool_;
};

}  // namespace hawk::cluster
